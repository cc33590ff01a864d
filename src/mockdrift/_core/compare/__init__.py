"""Recordings beside fresh evidence: what changed, and whether chance explains it."""
