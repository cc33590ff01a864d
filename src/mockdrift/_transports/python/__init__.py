"""Tools that are the user's Python code: finding them, calling them, and standing in for them."""
