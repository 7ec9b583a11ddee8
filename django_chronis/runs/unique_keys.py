"""Unique tasks: of one function, at most one run waits under a key, and it starts only when the one before has ended.

One column with a unique index holds both rules. It has the key's digest, marked as waiting until the run is claimed,
and then as begun until the run ends. Since the key lives on the run, it goes with it, and cannot be left stuck.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.db import IntegrityError

from django_chronis import values
from django_chronis.db.row_access import Rows
from django_chronis.db.store import Store
from django_chronis.errors import InvalidScheduleError, SchedulerError
from django_chronis.models import Run
from django_chronis.statuses import Cause

_WAITING, _BEGUN = "waiting:", "begun:"
_TRIES = 10
_DEBOUNCES_IN_MAX_WAIT = 10
_LOOK_AGAIN = (0.1, 10)  # The least and the most seconds. Between them, a tenth of the time that it has waited.


@dataclass(frozen=True)
class Unique:
    key: str
    debounce: timedelta
    max_wait: timedelta


def checked_unique(function: str, key: object, debounce: object, max_wait: object) -> Unique:
    """Raises InvalidScheduleError."""
    if key is None or (max_wait is not None and debounce is None):
        given, needed = ("debounce", "unique") if debounce is not None else ("max_wait", "debounce")
        raise InvalidScheduleError(f"{given} has no effect without {needed}. Give both, or neither.", field=given)
    text = values.text("unique", values.id_text(key))
    wait = 0 if debounce is None else values.seconds("debounce", debounce)
    most = wait * _DEBOUNCES_IN_MAX_WAIT if max_wait is None else values.seconds("max_wait", max_wait)
    digest = hashlib.blake2b(f"{function}\n{text}".encode(), digest_size=20).hexdigest()
    return Unique(_WAITING + digest, timedelta(seconds=min(wait, most)), timedelta(seconds=most))


def store_unless_waiting(store: Store, new: Run, unique: Unique) -> Run:
    """Inside a transaction. Returns the new run, or the one that waits.

    That one stays locked until the caller commits, so it starts only once it can see what the caller has written.
    """
    waiting = store.runs.filter(unique_key=unique.key)
    for _ in range(_TRIES):
        for run in store.locking(waiting.all()):
            return _put_off(store, run, new, unique) if unique.debounce else run
        try:
            store.atomically(partial(Rows(store).insert_run, new))
        except IntegrityError:  # Another transaction has just committed one.
            continue
        return new
    raise SchedulerError("Another transaction has enqueued this unique task, which this one cannot see. Try it again.")


def _put_off(store: Store, run: Run, new: Run, unique: Unique) -> Run:
    run.scheduled_for = run.due_at = min(new.scheduled_for, max(run.created_at + unique.max_wait, run.scheduled_for))
    run.ready_at = run.ready_at and run.due_at
    latest = ("args_json", "kwargs_json", "metadata_json", "expires_at")
    for name in latest:
        setattr(run, name, getattr(new, name))
    Rows(store).write([run], ("scheduled_for", "due_at", "ready_at", *latest))
    return run


def is_waiting(run: Run) -> bool:
    return bool(run.unique_key and run.unique_key.startswith(_WAITING))


def note_begun(run: Run) -> None:
    if run.cause == Cause.UNIQUE:
        run.cause = run.reason = None
    run.unique_key = _as_begun(run)


def hold_successors(store: Store, runs: list[Run], now: datetime) -> set[str]:
    """Put off those of the locked runs whose predecessor has not ended, and return their ids."""
    by_key = {_as_begun(run): run for run in runs if run.unique_key and is_waiting(run) and run.ready_at}
    before = dict(store.runs.filter(unique_key__in=by_key).values_list("unique_key", "id")) if by_key else {}
    for key, predecessor in before.items():
        run, (least, most) = by_key[key], _LOOK_AGAIN
        run.due_at = run.ready_at = now + timedelta(
            seconds=min(max((now - run.due_since).total_seconds() / 10, least), most)
        )
        run.cause, run.reason = (
            Cause.UNIQUE.value,
            f"It waits for {predecessor}, which has the same unique key, to end.",
        )
    return {by_key[key].id for key in before}


def _as_begun(run: Run) -> str:
    return f"{_BEGUN}{str(run.unique_key).partition(':')[2]}"
