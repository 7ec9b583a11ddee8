"""The smallest site that can run the scheduler."""
