"""Tools that are HTTP routes."""
