"""Tasks of queues that run them in the caller."""

import importlib

import django
import pytest


def divide(by):
    return 1 / by


@pytest.fixture(params=["celery", "django.tasks"])
def decorate(request):
    """Makes a task of a function. With `context`, the queue passes the first argument."""
    if request.param == "celery":
        from celery import Celery

        app = Celery(set_as_current=False, fixups=[], broker="memory://", task_always_eager=True)
        return lambda function, context=False: app.task(function, bind=context, shared=False)
    tasks = importlib.import_module("django.tasks" if django.VERSION >= (6, 0) else "django_tasks")
    return lambda function, context=False: tasks.task(takes_context=context)(function)
