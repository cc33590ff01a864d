"""From records to calls."""
