"""Telling a site's operators that something has gone wrong, and that it is right again."""
