"""Making jobs of another scheduler's rows. Nothing in them is imported or unpickled, and nothing is written back."""

from django_chronis.importers.carry import import_from

__all__ = ["import_from"]
