"""Reports, a module per format."""
