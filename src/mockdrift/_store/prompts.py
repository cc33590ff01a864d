"""The prompts that scenarios share, each in a file that is named by its content."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from mockdrift._core.calls.prompts import Prompt, Volatile
from mockdrift._store.files import fault_in
from mockdrift._store.formats import require_version, validate
from mockdrift._store.yaml_files import RECORD_AGAIN, read_yaml, write_yaml
from mockdrift.errors import InputError

VERSION = 1

_PROMPT = {
    "type": "object",
    "required": ["model"],
    "properties": {
        "model": {"type": "string"},
        "instructions": {"type": "string"},
        "tools": {"type": "object"},
    },
}


class Prompts:
    def __init__(self, scenarios: Path) -> None:
        self._folder = scenarios / "prompts"

    def has(self, name: str) -> bool:
        with suppress(InputError):
            return bool(self.load(name))
        return False

    def load(self, name: str) -> Prompt:
        path = self._path(name)
        if not path.exists():
            raise fault_in(path, "is missing", RECORD_AGAIN)
        document = read_yaml(path)
        if isinstance(document, dict):
            require_version(document.get("version", VERSION), VERSION, path)
        validate(document, _PROMPT, path)
        parts = document.get("instructions", ""), document.get("tools", {}), document.get("schema")
        return Prompt(document["model"], *parts)

    def save(self, prompts: Mapping[str, Prompt], volatile: Volatile) -> None:
        """A file that differs only in volatile text, such as dates, is left as it is."""
        for name, prompt in prompts.items():
            if not self.has(name) or self.load(name).differences(prompt, volatile):
                document = {key: part for key, part in prompt._asdict().items() if part is not None}
                write_yaml(self._path(name), {"version": VERSION, **document})

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.yaml"
