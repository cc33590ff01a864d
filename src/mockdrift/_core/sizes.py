"""Telling from JSON text whether decoding it would take too much memory."""

from mockdrift._core.values import MAX_VALUES


def has_too_many_values(text: str | bytes) -> bool:
    """Each value follows one of three signs."""
    if len(text) <= MAX_VALUES:
        return False
    signs = map(text.count, ",[{") if isinstance(text, str) else map(text.count, b",[{")
    return sum(signs) > MAX_VALUES
