"""Saying how things stand, and why: for one schedule, for a queue, and for the whole scheduler."""
