"""Talking to a database: its clock, its dialect, batches of rows, and what it can store."""
