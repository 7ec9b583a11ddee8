"""The days and hours that a schedule leaves out, and where their slots go."""
