"""The pages for work in bulk: functions, failures, and acting on many runs at once."""
