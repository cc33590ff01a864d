"""Running the user's agent."""
