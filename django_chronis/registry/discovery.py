"""Finding a site's tasks, in the modules that its code and settings name."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.apps import apps
from django.conf import settings
from django.utils.module_loading import autodiscover_modules, import_string

from django_chronis.registry.functions import Registry


def discover_tasks(registry: Registry) -> None:
    """Does nothing unless TASKS has a backend of ours."""
    if not (backends := [params for params in getattr(settings, "TASKS", {}).values() if _is_ours(params)]):
        return
    from django_chronis.registry.django_tasks import Task

    autodiscover_modules("tasks")
    listed = [name for params in backends for name in _listed_modules(params)]
    for name in listed:
        try:
            import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):  # A wrong name is for the system checks to report.
                raise
    # A task of ours has registered itself. One of another backend can still be sent here by `using(backend=...)`.
    usual = (f"{app.name}.{name}" for app in apps.get_app_configs() for name in ("tasks", "jobs"))
    for module in filter(None, map(sys.modules.get, (*usual, *listed))):
        for value in list(vars(module).values()):
            if issubclass(type(value), Task):  # isinstance would resolve a Celery proxy.
                registry.add_task(value)


def _is_ours(params: Any) -> bool:
    path = params.get("BACKEND", "")
    if not path.startswith(("django.tasks.", "django_tasks.", "django_tasks_db.")):
        with suppress(ImportError):  # Django reports that when the backend is first used.
            return hasattr(import_string(path), "job_options")
    return False


def _listed_modules(params: Any) -> list[str]:
    """Leaves out what is wrong, which the system checks report."""
    options = params.get("OPTIONS")
    names = options.get("MODULES") if isinstance(options, dict) else None
    if not isinstance(names, list | tuple):
        return []
    return [name for name in names if isinstance(name, str) and name[:1].isidentifier()]
