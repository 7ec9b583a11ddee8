"""The "when" of the add and edit forms."""
