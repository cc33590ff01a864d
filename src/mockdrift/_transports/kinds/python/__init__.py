"""Tools that are the user's Python code."""
