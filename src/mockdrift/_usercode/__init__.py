"""The user's Python code: finding its tools, calling them, and standing in for them."""
