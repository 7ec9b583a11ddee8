"""One database that holds schedules: its connections, transactions and batch queries."""
