"""One django.tasks program, which every backend runs. It imports nothing of the product."""
