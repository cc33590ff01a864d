"""Settings in, typed values and bound tools out."""
