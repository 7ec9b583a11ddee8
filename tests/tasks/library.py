"""django.tasks, or its backport."""

from importlib import import_module

import django

NAME = "django.tasks" if django.VERSION >= (6, 0) else "django_tasks"
task, task_backends = import_module(NAME).task, import_module(NAME).task_backends
signals, exceptions = import_module(f"{NAME}.signals"), import_module(f"{NAME}.exceptions")
InvalidTask = getattr(exceptions, "InvalidTask", None) or exceptions.InvalidTaskError
