"""From the spans of any tracer to calls."""
