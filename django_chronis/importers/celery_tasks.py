"""The site's Celery app, and where it has its tasks."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.conf import settings

from django_chronis.registry.task_queues import current_celery_app


def site_app() -> Any:
    """None if there is none. A site need not load its celery.py when Django starts, since `celery -A` does so."""
    package = (settings.SETTINGS_MODULE or "").partition(".")[0]
    is_package = hasattr(sys.modules.get(package), "__path__")
    if _made_app() is None and is_package and find_spec(f"{package}.celery") and find_spec("celery"):
        import_module(f"{package}.celery")
    return _made_app()


def _made_app() -> Any:
    """Not the empty one that Celery makes when it is asked for an app and has none."""
    app = current_celery_app()
    return None if app is None or (app.main == "default" and not app.set_as_current) else app


def task_modules() -> dict[str, str]:
    """Each task's module, by the task's name. The app loads the modules that its settings name, as it does for beat."""
    if (app := site_app() or current_celery_app()) is None:
        return {}
    app.loader.import_default_modules()
    return {name: task.__module__ for name, task in app.tasks.items()}
