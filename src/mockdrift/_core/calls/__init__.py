"""A call to a tool, how it ended, and the scenarios that hold it."""
