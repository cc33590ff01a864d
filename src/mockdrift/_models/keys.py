"""Placeholder keys: enough to build a client, without switching on a provider that is not in use.

Apps choose a provider by which keys exist. So placeholders go into the environment only if it has
no key at all. Otherwise only a reader that cannot do without one gets one.
"""

import os
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from mockdrift._models.wire import PLACEHOLDER
from mockdrift._traffic.patches import Patches

_AZURE = "AZURE_OPENAI_API_KEY"
_USUAL = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
_OTHER_PROVIDERS = (
    *("AZURE", "CEREBRAS", "CO", "COHERE", "DEEPSEEK", "FIREWORKS", "GEMINI", "GOOGLE", "GROQ"),
    *("MISTRAL", "OPENROUTER", "PERPLEXITY", "TOGETHER", "XAI"),
)
_KEYS = (
    *_USUAL,
    _AZURE,
    *(f"{provider}_API_KEY" for provider in _OTHER_PROVIDERS),
    *("ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_AD_TOKEN"),
)
_STAND_IN = "MOCKDRIFT_PLACEHOLDER"
_CLIENTS = ("openai.", "anthropic.", "langchain", "pydantic_ai.", "litellm.secret_managers.")
"""Modules that look for a key only once the provider is chosen."""
_CHOOSER = "openai.lib._module_runtime"
"""The exception: `openai.chat` picks between OpenAI and Azure by their keys."""
_MAPPING_MODULES = ("os", "collections.abc", "_collections_abc")


def lend_keys(patches: Patches) -> None:
    if not any(map(_is_set, _KEYS)):
        for name in (_AZURE,) if _is_set("AZURE_OPENAI_ENDPOINT") else _USUAL:
            patches.default(name, PLACEHOLDER)
    patches.default(_STAND_IN, PLACEHOLDER)
    # A wrapper of `__getitem__` would hide who reads a variable from the hook that watches that.
    environment: Any = os.environ
    if hasattr(environment, "encodekey"):
        patches.wrap(environment, "encodekey", _redirect)


def _is_set(name: str) -> bool:
    return bool(os.environb.get(name.encode()))


def _redirect(encode: Callable[[str], bytes], name: str) -> bytes:
    is_lent = name in (*_USUAL, _AZURE) and not _is_set(name) and _is_needed(sys._getframe())
    return encode(_STAND_IN if is_lent else name)


def _is_needed(here: FrameType) -> bool:
    """Whether this is `os.environ[name]`, or any look-up by a client."""
    functions = []
    for frame, _ in traceback.walk_stack(here):
        module = frame.f_globals.get("__name__", "")
        if module in _MAPPING_MODULES:
            functions.append(frame.f_code.co_name)
        elif not module.startswith((__name__, "mockdrift._traffic.")):
            is_client = module.startswith(_CLIENTS) and module != _CHOOSER
            return functions[:1] == ["__getitem__"] and (is_client or len(functions) == 1)
    return False
