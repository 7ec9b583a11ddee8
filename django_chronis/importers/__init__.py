"""Making jobs of another scheduler's rows. Nothing in them is imported or unpickled, and nothing is written back."""

from django_chronis.importers.carry import import_from
from django_chronis.importers.declaration_source import declarations_from

__all__ = ["declarations_from", "import_from"]
