"""Slots every so many days, weeks or months, by the wall clock."""
