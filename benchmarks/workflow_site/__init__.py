"""The workflows that are measured. Every scheduler setting is left at its default."""
