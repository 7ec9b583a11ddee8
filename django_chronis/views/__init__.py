"""The HTTP front door: JSON for schedules and runs, a health check, and metrics."""
