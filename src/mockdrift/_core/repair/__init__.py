"""Bringing stale recordings up to date, in memory."""
