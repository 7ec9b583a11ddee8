"""Child processes, for jobs that must be stoppable or kept apart from the worker."""
