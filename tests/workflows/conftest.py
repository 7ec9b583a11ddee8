from importlib import import_module
from inspect import iscoroutinefunction

import pytest

from django_chronis import scheduler
from django_chronis.registry.task_queues import is_django_task
from tests.workflows.settings import TASKS


@pytest.fixture
def flows(settings, _registry):
    """The module of workflows, registered."""
    settings.TASKS = TASKS
    module = import_module("tests.workflows.flows")
    for each in filter(is_django_task, vars(module).values()):
        scheduler.gateway.registry.add_task(each)
    return module


@pytest.fixture
def start(flows):
    """Enqueues a function of the test as a workflow, with these options. Another of the same name is a deploy."""

    def start(function, **options):
        flows.bodies[function.__name__] = function
        return (
            (flows.abody if iscoroutinefunction(function) else flows.body).using(**options).enqueue(function.__name__)
        )

    return start


@pytest.fixture
def done(journal):
    """Call it for what the steps have done so far."""
    return lambda: [each["name"] for each in journal("did")]
