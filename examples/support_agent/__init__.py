"""A support agent whose scenarios, contracts and fixtures are those of this repository."""
