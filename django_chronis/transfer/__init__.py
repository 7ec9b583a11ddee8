"""Moving schedules and unfinished runs out of one store and into another."""
