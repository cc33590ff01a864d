"""The user's Python code: finding its tools, calling them, and standing in for them."""

DISPATCH = "call_tool(name, args)"
"""The form of a seam, and of a service's `dispatch`."""
