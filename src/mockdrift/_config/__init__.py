"""Settings in, typed values out."""
