"""One database that holds schedules and runs: its clock, its transactions, and its rows in batches."""
