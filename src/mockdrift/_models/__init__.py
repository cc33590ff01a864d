"""The scripted model, and the wire format of each vendor."""
