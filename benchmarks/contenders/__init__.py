"""One program for each contender. A peer's runs in its own environment, and imports nothing of the product."""
