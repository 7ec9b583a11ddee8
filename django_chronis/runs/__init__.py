"""A run from its insert to its deletion, whether a schedule made it or it stands alone as a task."""
