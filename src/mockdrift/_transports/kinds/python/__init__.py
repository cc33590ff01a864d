"""Tools that are the user's Python code."""

from mockdrift._transports.base import TEXT, WORDS, Binding, Kind, Transport, either


def _connect(binding: Binding) -> Transport:
    from mockdrift._transports.kinds.python.transport import Python

    return Python(binding.settings, binding.root)


_SETTINGS = {"dispatch": TEXT, "tools": WORDS, "context": TEXT}
KIND = Kind("python", _SETTINGS, _connect, either("dispatch", "tools"), runs_user_code=True)
