from importlib import import_module

import pytest

from django_chronis import scheduler
from django_chronis.registry.task_queues import is_django_task
from tests.tasks.settings import TASKS


@pytest.fixture
def mill(settings, _registry):
    """The module of tasks, on this backend and registered."""
    settings.TASKS = TASKS
    module = import_module("tests.tasks.mill.tasks")
    for each in filter(is_django_task, vars(module).values()):
        scheduler.gateway.registry.add_task(each)
    return module


@pytest.fixture
def heard(mill, journal):
    """Call it with a result for the signals that were sent about it."""
    from tests.tasks.library import signals

    every = signals.task_enqueued, signals.task_started, signals.task_finished
    for signal in every:
        signal.connect(mill.note_signal)
    yield lambda result: [(each["what"], each["status"], each["attempts"]) for each in journal(id=result.id)]
    for signal in every:
        signal.disconnect(mill.note_signal)
