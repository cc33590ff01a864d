"""Production traces as tool calls."""
