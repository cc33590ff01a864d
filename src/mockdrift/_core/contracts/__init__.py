"""What was learnt of a tool, as a JSON Schema."""
