"""A rule's events, and where they go."""
