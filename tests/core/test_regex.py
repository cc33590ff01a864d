import pkgutil
from importlib import import_module

import mockdrift._core
from mockdrift._core.values.regex import regex


def test_every_pattern_of_the_core_compiles():
    """Nothing else would notice a broken one until a user's data reached it."""
    modules = pkgutil.walk_packages(mockdrift._core.__path__, "mockdrift._core.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    patterns = [value for value in values if type(value) is type(regex(""))]

    assert len(patterns) > 50
    assert all(pattern.sub("", "") == "" for pattern in patterns)
