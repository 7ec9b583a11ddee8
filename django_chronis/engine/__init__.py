"""What time does: fire, claim, finish, recover, prune, and the loop that calls them."""
