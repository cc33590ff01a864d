"""The kinds of service. Each module or package here is one, and has its row as `KIND`."""

from importlib import import_module
from pkgutil import iter_modules

from mockdrift._transports.base import Kind

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (import_module(f"{__name__}.{each.name}").KIND for each in iter_modules(__path__))
}
