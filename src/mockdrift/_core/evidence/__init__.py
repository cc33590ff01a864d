"""Many results, counted."""
