"""The functions that a scheduler may call, by name."""
