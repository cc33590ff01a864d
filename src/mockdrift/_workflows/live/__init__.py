"""Calling the real tools, or their fixtures."""
