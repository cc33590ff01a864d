"""From paths to files, and from their bytes to records."""
