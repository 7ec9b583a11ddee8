"""What can be done with all that one owner has."""
