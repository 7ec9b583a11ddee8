"""Where the site's Celery app has its tasks."""

from django_chronis.registry.task_queues import current_celery_app


def task_modules() -> dict[str, str]:
    """Each task's module, by the task's name. The app loads the modules that its settings name, as it does for beat."""
    if (app := current_celery_app()) is None:
        return {}
    app.loader.import_default_modules()
    return {name: task.__module__ for name, task in app.tasks.items()}
