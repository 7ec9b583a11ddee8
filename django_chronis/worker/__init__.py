"""A worker: its threads, its lease, and how it starts and stops."""
