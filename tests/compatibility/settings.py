"""The site whose database is recorded. STORE is the path of its SQLite file."""

import os

SECRET_KEY = "recorded"
TIME_ZONE = "UTC"
INSTALLED_APPS = ["django_chronis"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["STORE"]}}
TASKS = {
    "default": {
        "BACKEND": "django_chronis.tasks.ChronisBackend",
        "QUEUES": ["default", "vendor", "closed"],
        "OPTIONS": {"MODULES": ["tests.compatibility.shop"]},
    }
}
CHRONIS = {
    "ENVIRONMENT": os.environ.get("ENVIRONMENT", "production"),
    "QUEUES": {"vendor": {"RATE": "1/h"}},
    "ADAPTERS": {"pager": {"BACKEND": "function", "FUNCTION": "tests.compatibility.shop.page", "NAMESPACES": ["ops"]}},
    "ALERTS": {"ADAPTER": "pager"},
}
