"""Tools that are AWS operations."""
