"""Calls out of production traces."""
