"""Keeping declared jobs out of a simulation."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django_chronis.conf import suggestion
from django_chronis.db.store import Store
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.operations import Caller
from django_chronis.registry.functions import Registry
from django_chronis.registry.task_queues import is_task, same_callable
from django_chronis.values import id_text


@contextmanager
def only_declared(caller: Caller, only: object) -> Iterator[None]:
    """Inside, the jobs that are declared so far are neither stored nor due, except those that `only` names."""
    registry, declared = caller.registry, caller.registry.declarations
    items = only if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    kept = {job_id for item in items for job_id in _ids_of(registry, item)}
    registry.declarations = {job_id: declared[job_id] for job_id in declared if job_id in kept}
    try:
        with _not_due(caller.store, sorted(declared.keys() - kept)):
            yield
    finally:
        registry.declarations = declared | registry.declarations


def _ids_of(registry: Registry, item: object) -> list[str]:
    """The declared jobs that an id, a function or a function's name stands for."""
    functions, declared = registry.functions.by_name, registry.declarations
    if is_task(item) or callable(item):
        names = [name for name, each in functions.items() if same_callable(each, item)]
    elif isinstance(text := id_text(item), str) and text in declared:
        return [text]
    else:
        names = [name for name in functions if name == text]
    if not names:
        hint = suggestion(str(item), declared)
        raise InvalidScheduleError(f"only has {shown(item)}, which is no declared job or registered function. {hint}")
    return [job_id for job_id, each in declared.items() if each.fields["function"] in names]


@contextmanager
def _not_due(store: Store, job_ids: list[str]) -> Iterator[None]:
    """They may be stored already, as by an earlier simulation. A pause would leave a trace in their history."""
    jobs = store.schedules.filter(job_id__in=job_ids)
    due = list(jobs.filter(due_at__isnull=False).values_list("id", "stamp", "due_at"))
    waiting = store.runs.filter(schedule__in=jobs, ready_at__isnull=False)
    ready = list(waiting.values_list("id", "schedule__stamp", "ready_at"))
    jobs.update(due_at=None)
    store.runs.filter(id__in=[key for key, _, _ in ready]).update(ready_at=None)
    try:
        yield
    finally:
        if not store.connection.needs_rollback:
            # One that the test changed has a new stamp, and its times have been worked out again.
            for key, stamp, at in due:
                store.schedules.filter(id=key, stamp=stamp).update(due_at=at)
            for run_id, stamp, at in ready:
                store.runs.filter(id=run_id, schedule__stamp=stamp).update(ready_at=at)
