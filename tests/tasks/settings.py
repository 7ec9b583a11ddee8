"""The test site, with its tasks on the scheduler."""

import django

from tests.site.settings import *  # noqa: F403
from tests.site.settings import INSTALLED_APPS

_LIBRARY = "django.tasks" if django.VERSION >= (6, 0) else "django_tasks"

INSTALLED_APPS = [*INSTALLED_APPS, "tests.tasks.mill"]
TASKS = {
    "default": {
        "BACKEND": "django_chronis.tasks.ChronisBackend",
        "QUEUES": ["default", "vendor"],
        "OPTIONS": {"MODULES": ["tests.tasks.mill.listed"]},
    },
    "patient": {"BACKEND": "django_chronis.tasks.ChronisBackend", "OPTIONS": {"RETRY": 2, "RETRY_DELAY": 1}},
    "immediate": {"BACKEND": f"{_LIBRARY}.backends.immediate.ImmediateBackend"},
}
