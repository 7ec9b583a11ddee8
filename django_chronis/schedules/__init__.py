"""A schedule from its creation to its end. Each feature has its state change and its operation in one module."""
