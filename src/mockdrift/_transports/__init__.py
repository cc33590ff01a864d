"""The real tools, a module per protocol."""
