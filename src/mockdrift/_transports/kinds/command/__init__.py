"""Tools that are command lines."""
