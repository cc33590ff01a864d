"""Values that were logged with Python's `str`. The text is parsed, never evaluated."""

import ast
import re
import warnings

from mockdrift._core.values.json import Json
from mockdrift._core.values.regex import regex

STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
"""A quoted string of JSON or Python, which may have lost its end."""

_MAX_LENGTH = 2**20  # A syntax tree takes some hundred times the memory of its text.
_MODEL = regex(r"\w+=\S.* \w+=", re.DOTALL)
_NEXT_FIELD = regex(rf"({STRING})|(?<!,) (?=\w+=)")


def from_repr(text: str) -> Json:
    """The JSON value that a repr stands for, or `ValueError`.

    Dataclasses and pydantic models become objects. Dates, decimals and other objects are refused,
    since their JSON form is not for a reader to choose.
    """
    if len(text) > _MAX_LENGTH:
        raise ValueError("too long")
    if _MODEL.match(text):
        text = "Model(" + _NEXT_FIELD.sub(lambda match: match[1] or ", ", text) + ")"
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, MemoryError, RecursionError):
        raise ValueError("not a repr") from None


def _value(node: ast.expr | None) -> Json:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id="nan" | "inf" as name):
            return float(name)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(item) for key, item in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(), args=[], keywords=[_, *_] as fields):
            return {str(field.arg): _value(field.value) for field in fields}
    raise ValueError("no JSON form")
