"""A quick yes from a JSON Schema.

Nearly all that is validated is valid. jsonschema-rs says so hundreds of times faster than
jsonschema, which is then imported only to say what is wrong.
"""

from collections.abc import Callable
from contextlib import suppress

import jsonschema_rs

from mockdrift._core.values.values import Json, parsed


def screen_of(schema: Json) -> Callable[[Json], bool]:
    """A test that is true only of valid values. Where it is false, ask jsonschema."""
    try:
        validator = jsonschema_rs.validator_for(
            schema, validate_formats=False, keywords={"contentSchema": _Content}, offline=True
        )
    except ValueError:
        return lambda _: False

    def passes(value: Json) -> bool:
        with suppress(ValueError):  # Half a surrogate pair, say.
            return validator.is_valid(value)
        return False

    return passes


class _Content:
    """Applies `contentSchema`, which is otherwise only a remark."""

    def __init__(self, _parent: Json, inner: Json, _path: Json) -> None:
        self._passes = screen_of(inner)

    def validate(self, instance: Json) -> None:
        if isinstance(instance, str) and not self._passes(parsed(instance)):
            raise ValueError
