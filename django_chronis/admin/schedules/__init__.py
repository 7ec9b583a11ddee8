"""The pages of jobs and rules."""
