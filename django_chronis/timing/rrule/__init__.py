"""Slots by the recurrence rules of RFC 5545."""
