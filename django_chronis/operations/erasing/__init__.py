"""Erasing an owner, and all that names them or their schedules."""
