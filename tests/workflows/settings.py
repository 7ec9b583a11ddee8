"""The test site, with the workflows of these tests."""

from tests.site.settings import *  # noqa: F403

TASKS = {
    "default": {"BACKEND": "django_chronis.tasks.ChronisBackend", "OPTIONS": {"MODULES": ["tests.workflows.flows"]}}
}
ENV = {"DJANGO_SETTINGS_MODULE": __name__}
