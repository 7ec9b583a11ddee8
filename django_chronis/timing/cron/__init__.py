"""Slots by crontab expressions and `on(...)` fields."""
