"""From what a caller gives to a checked schedule that is not stored yet."""
