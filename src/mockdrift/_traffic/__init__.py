"""The requests that a tool or an agent makes: answering, watching and refusing them."""
