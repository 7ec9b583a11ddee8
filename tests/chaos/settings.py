from tests.site.settings import *  # noqa: F403

TASKS = {
    "default": {
        "BACKEND": "django_chronis.tasks.ChronisBackend",
        "QUEUES": [],
        "OPTIONS": {"MODULES": ["tests.chaos.tasks", "tests.chaos.workflows"]},
    }
}
