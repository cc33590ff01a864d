"""How an agent reaches a server, as it may be written down: with no secret, and on any machine."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

from mockdrift._config.model import Service
from mockdrift._config.variables import expand
from mockdrift._core.values.json import JsonObject
from mockdrift._core.values.secrets import OPAQUE, is_secret_variable, scrub, secret_variables
from mockdrift.errors import ConfigError

_INHERITED = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")
"""Every server gets these."""
_OPAQUE = re.compile(
    rf"(?i)(?<![\w@{{-])(?:{OPAQUE}|[\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}})"
)
"""A key in a URL's path, say. After an @ it is a commit."""
_ASSIGNED = re.compile(r"([\w-]+)=([^&\s]+)")
_INCIDENTAL = re.compile(r"\$\{\w+\}|\d+|…/[^\s.']*(?![^\s'])")


def settings_of(address: JsonObject, root: Path, service: str) -> JsonObject:
    """Those of an MCP service. A secret that is in no variable gets one named after the service."""
    if "url" in address:
        url = _without_secrets(address["url"], service)
        given = address.get("headers", {}).items()
        headers = {name.title(): _without_secrets(text, service, name) for name, text in given}
        return {"url": url} | ({"headers": headers} if headers else {})
    folder = Path(address.get("cwd", root)).resolve()
    local = partial(_relative, root=root, start=folder)
    program, *args = address["command"]
    command = [_as_on_the_path(program) or local(program)] + [
        _without_secrets(local(word), service, before if before.startswith("-") else "")
        for before, word in pairwise([program, *args])
    ]
    if folder != root.resolve():
        command[:0] = "env", "-C", _relative(str(folder), root, root)
    own = _own_variables(address.get("env", {}))
    env = {name: local(text) for name, text in own.items()}
    return {"command": command} | ({"env": env} if env else {})


def label_of(address: JsonObject, root: Path) -> str:
    """The same for one server wherever the project is checked out."""
    settings = settings_of(address, root, "")
    if "url" in settings:
        return str(settings["url"]).rstrip("/")
    program, *args = settings["command"]
    env = (f"{name}={value}" for name, value in settings.get("env", {}).items())
    name = re.sub(r"^python[\d.]*$", "python", Path(program).name)
    words = [*sorted(word for word in env if "${" not in word), name, *args]
    words = [re.sub(r"(?<![^=])/.*/(?=.)", "…/", word.removeprefix("./")) for word in words]
    return " ".join(shlex.quote(word) if " " in word else word for word in words)


def label_of_service(service: Service, root: Path) -> str:
    with suppress(ConfigError):  # Else a variable is unset, and stands for itself.
        return label_of(expand(service.settings | {"headers": {}}, "", ""), root)
    return label_of(service.settings, root)


def is_like(ours: str, theirs: str) -> bool:
    """Whether labels differ in no more than a URL, a version, a variable or a temporary folder."""

    def outline(label: str) -> str:
        if re.match(r"https?://|\$\{", label):
            return "a URL"
        return _INCIDENTAL.sub("…", re.sub(r"^(?:'\w+=[^']*' |\w+=\S* )*", "", label))

    return outline(ours) == outline(theirs)


def _as_on_the_path(program: str) -> str | None:
    """`sys.executable` is `python` to one who has activated its environment."""
    found = shutil.which(name := Path(program).name)
    return name if found and Path(found).parent == Path(program).parent else None


def _relative(word: str, root: Path, start: Path) -> str:
    """A path within the project, as seen from the folder in which the server starts."""
    if not Path(word).is_relative_to(root.absolute()):
        return word
    return path if (path := os.path.relpath(word, start)).startswith(".") else f"./{path}"


def _own_variables(env: dict[str, str]) -> dict[str, str]:
    """Those that the agent sets or picks. A copy of the whole environment picks none."""
    is_whole = "PATH" in env and 4 * len(os.environ.keys() - env.keys()) < len(os.environ)
    own = {}
    for name, value in env.items():
        if value != os.environ.get(name):
            own[name] = _without_secrets(value, "", name)
        elif not is_whole and name not in _INHERITED:
            own[name] = f"${{{name}}}"
    return own


def _with_variables(url: str) -> str:
    for name, value in sorted(os.environ.items(), key=lambda item: (-len(item[1]), item[0])):
        start = re.escape(value.rstrip("/"))
        if "://" in value and re.search(rf"(?<![^=]){start}(?:$|[/?])", url):
            return url.replace(value, f"${{{name}}}", 1)
        if name.endswith("PORT") and value.isdecimal():
            url = re.sub(rf":{value}(?=$|/)", f":${{{name}}}", url)
    return url


def _without_secrets(text: str, service: str, key: str = "") -> str:
    """`key` is the header, variable or flag that it is the value of."""

    def variable(secret: str, name: str = "token") -> str:
        words = re.findall(r"[^\W_]+", f"{service} {name}".upper())
        return secret if "${" in secret else f"${{{'_'.join(words)}}}"

    def assigned(found: re.Match[str]) -> str:
        return f"{found[1]}={variable(found[2], found[1])}" if _is_secret(found[1]) else found[0]

    text = _with_variables(text) if "://" in text else text
    for name, secret in sorted(secret_variables(os.environ).items()):
        text = text.replace(secret, f"${{{name}}}")
    if text and _is_secret(key) and "=" not in key and not text.startswith(("-", "/")):
        secret = re.sub(r"(?i)^(?:bearer|basic|token) ", "", text)
        return text.removesuffix(secret) + variable(secret, key)
    text = scrub(_ASSIGNED.sub(assigned, text), variable)
    return _OPAQUE.sub(lambda found: variable(found[0]), text)


def _is_secret(key: str) -> bool:
    return is_secret_variable(key.replace("-", "_")) or key.lower() in ("authorization", "cookie")
