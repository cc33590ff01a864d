from importlib import import_module
from pathlib import Path

import mockdrift
from mockdrift._core.values.regex import regex

PACKAGE = Path(mockdrift.__file__).parent


def test_every_pattern_compiles():
    """Nothing else would notice a broken one until a user's data reached it."""
    files = (file for file in PACKAGE.rglob("*.py") if b"import regex" in file.read_bytes())
    names = (".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in files)
    values = (value for name in names for value in vars(import_module(name)).values())
    patterns = [value for value in values if type(value) is type(regex(""))]

    assert len(patterns) > 50
    assert all(pattern.sub("", "") == "" for pattern in patterns)
