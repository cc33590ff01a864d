"""A module or package for each kind of service."""
