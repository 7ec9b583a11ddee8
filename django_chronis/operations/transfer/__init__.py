"""Moving schedules out of one store and into another."""
