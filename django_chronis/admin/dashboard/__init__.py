"""The first page: is it healthy, what went wrong, and what comes next."""
