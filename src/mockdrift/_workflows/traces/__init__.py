"""Summarising traces, in one process or in many."""
