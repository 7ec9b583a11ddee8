"""Keeping a worker off a copy of another environment's database, and taking such a copy over."""

import os
import secrets
import sys
import time
from functools import partial

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q
from django.utils.crypto import salted_hmac

from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.errors import SchedulerError
from django_chronis.models import Incident, Notice, Schedule
from django_chronis.models.call import call_of
from django_chronis.models.environment import ONLY_ROW, Environment
from django_chronis.runs.caller import Caller
from django_chronis.runs.lifecycle import close_run
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.edit_transaction import record_change
from django_chronis.schedules.pause import begin_pause
from django_chronis.statuses import UNFINISHED, Cause, Origin, RunStatus
from django_chronis.worker.lease import renewal_interval

_DEFAULT_PORTS = {"postgresql": 5432, "mysql": 3306}
_CANCELLED = "Cancelled when this copy of the database was claimed."
BATCH = 500


class WrongEnvironment(SchedulerError):
    pass


def stored_mark(store: Store) -> Environment | None:
    return store.all(Environment).filter(id=ONLY_ROW).first()


def own_mark(store: Store, ours: str | None) -> dict[str, str]:
    """The columns that this process can fill."""
    mark = {} if ours is None else {"name": ours}
    if keys := _site_keys(store):
        mark |= {"key_digest": _digest(secrets.token_hex(16), keys[0]), "address": _address(store)}
    return mark


def mark_or_refuse(store: Store, ours: str | None) -> None:
    """Mark the database, or bring its mark up to date. Raises WrongEnvironment if it has another's."""
    marked, own, rows = stored_mark(store), own_mark(store, ours), store.all(Environment)
    if own and marked is None:
        store.atomically(lambda: rows.bulk_create([Environment(id=ONLY_ROW, **own)], ignore_conflicts=True))
        marked = stored_mark(store)  # Another worker may have been first.
    elif marked and not _refusal(store, marked, ours) and _is_outdated(store, marked, ours):
        unchanged = rows.filter(name=marked.name, key_digest=marked.key_digest)
        store.atomically(lambda: unchanged.update(**own))
        marked = stored_mark(store)
    if refusal := _refusal(store, marked, ours):
        raise WrongEnvironment(refusal)


def why_refused(store: Store, ours: str | None) -> str | None:
    """Why a worker of that environment may not use the database, if it may not."""
    return _refusal(store, stored_mark(store), ours)


def _refusal(store: Store, marked: Environment | None, ours: str | None) -> str | None:
    if marked is None:
        return None
    if marked.name is None:
        return _why_a_copy(store, marked)
    if marked.name == ours:
        return None
    program = "agent-scheduler" if store.private else "manage.py chronis"
    setting = "CHRONIS['ENVIRONMENT']" + (" (outside a site, $CHRONIS_ENVIRONMENT)" if store.private else "")
    return (
        f"The database belongs to the environment {marked.name!r}, but {setting} is "
        f"{'not set' if ours is None else repr(ours)}, so nothing is run. "
        f"If the database is a copy, take it over with `{program} claim-database`."
    )


def _why_a_copy(store: Store, marked: Environment) -> str | None:
    keys = _site_keys(store)
    if not (keys and marked.key_digest) or marked.address == _address(store):
        return None
    if any(_has_key(marked, key) for key in keys):
        return None
    # Without the addresses: owners read this too, through `explain` and the agent tools.
    return (
        "The database looks like a copy of another environment's: it was last used with another SECRET_KEY, and at "
        "another host, port or name. So nothing is run. Take a copy over with `manage.py chronis claim-database`. "
        "If it is this site's own database, add --keep-running."
    )


def _is_outdated(store: Store, marked: Environment, ours: str | None) -> bool:
    if marked.name != ours:
        return True
    keys = _site_keys(store)
    return bool(keys) and not (marked.address == _address(store) and _has_key(marked, keys[0]))


def _site_keys(store: Store) -> list[str | bytes]:
    """The present key first. There are none where the keys say nothing about whose the database is."""
    # A test runner gives the mail module an outbox. Its database is new, and a fixture may bring any mark into it.
    if store.private or hasattr(sys.modules.get("django.core.mail"), "outbox"):
        return []
    try:
        return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    except ImproperlyConfigured:  # A script's settings need no key.
        return []


def _has_key(marked: Environment, key: str | bytes) -> bool:
    stored: str = marked.key_digest or ""
    return stored == _digest(stored.partition("$")[0], key)


def _digest(salt: str, key: str | bytes) -> str:
    return f"{salt}${salted_hmac('django_chronis.environment', salt, key, algorithm='sha256').hexdigest()}"


def _address(store: Store) -> str:
    connection = store.connection
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return ascii(os.path.realpath(database["NAME"]))[1:-1]  # A path may hold bytes that no column takes.
    options = database["OPTIONS"]  # They may name the server instead, or a file that does.
    host = database["HOST"] or options.get("host") or options.get("service") or options.get("read_default_file")
    port = database["PORT"] or options.get("port") or _DEFAULT_PORTS.get(connection.vendor)
    return f"{host or 'localhost'}:{port}/{database['NAME']}"


def take_over(caller: Caller, *, keep_running: bool = False) -> tuple[str | None, int]:
    """Returns the environment that it belonged to, and how many schedules were paused.

    Raises SchedulerError if a worker is using it.
    """
    store, ours = caller.store, caller.settings.environment
    before = marked.name if (marked := stored_mark(store)) else None
    if before is not None and before == ours:
        caller.warn(f"The database belongs to {ours!r} already, so nothing was changed.")
        return before, 0
    _check_unused(store)
    paused, after = 0, 0
    while not keep_running and (ids := _unfinished_after(store, after)):
        paused, after = paused + caller.transact(partial(_pause_batch, caller, ids)), ids[-1]
    while not keep_running and caller.transact(_cancel_some_alone):
        pass

    def mark() -> None:
        if not keep_running:  # Problems that the other environment has yet to tell of.
            store.delete(store.all(Notice))
            store.delete(store.all(Incident))
        store.workers.present().update(ended_at=store.now(), lost=True, polling_since=None, lease_until=store.now())
        store.delete(store.all(Environment))
        if own := own_mark(store, ours):
            store.all(Environment).create(id=ONLY_ROW, **own)

    store.atomically(mark)  # Last, so that workers still refuse a database whose claim was interrupted.
    return before, paused


def _check_unused(store: Store) -> None:
    """In a fresh copy the original's workers seem alive too, but they renew no lease there."""
    live = list(store.workers.live(store.now()))
    deadline = elapsed() + max((2 * renewal_interval(each.lease) for each in live), default=0)
    leases = {each.id: each.lease_until for each in live}
    while elapsed() < deadline:
        time.sleep(0.1)
        for worker, until in store.workers.present().values_list("id", "lease_until"):
            if until != leases.get(worker, until):
                raise SchedulerError(
                    f"The worker {worker} is using this database, so it may be the original and not a copy. "
                    "Check which database this is, and stop its workers before you claim it."
                )


def _cancel_some_alone(unit: UnitOfWork) -> int:
    """Tasks and alerts. A task that is wanted on the copy too can be run again."""
    unfinished = unit.store.runs.alone().filter(status__in=[each.value for each in UNFINISHED])
    runs = unit.runs.track(list(unit.store.locking(unfinished)[:BATCH]))
    for run in runs:
        run.cause, run.reason = Cause.CANCEL.value, _CANCELLED
        close_run(unit, call_of(run), run, RunStatus.CANCELLED)
    return len(runs)


def _unfinished_after(store: Store, after: int) -> list[int]:
    unfinished = store.schedules.filter(Q(ended_at=None) | Q(open_runs__gt=0), id__gt=after)
    return list(unfinished.order_by("id").values_list("id", flat=True)[:BATCH])


def _pause_batch(caller: Caller, ids: list[int], unit: UnitOfWork) -> int:
    schedules = unit.lock(caller.store.schedules.filter(id__in=ids).order_by("id"))
    unit.runs.load(schedules, backlogs=True)
    return sum(_pause(unit, caller, schedule) for schedule in schedules)


def _pause(unit: UnitOfWork, caller: Caller, schedule: Schedule) -> bool:
    """False if nothing of it is left to pause."""
    for run in unit.runs.all(schedule):
        # No pause holds these back: one would start, and the other be reported as lost.
        if run.origin is Origin.MANUAL or run.is_running:
            run.reason = _CANCELLED
            transitions.end_run(unit, schedule, run, RunStatus.CANCELLED)
    transitions.reconcile(unit, schedule)
    if schedule.ended_at or schedule.is_set_aside:
        return False
    # Also one that is paused already, since that pause may end by itself, or be its owner's to end.
    earlier = f" Before that: {schedule.reason}" if schedule.paused_at and schedule.reason else ""
    begin_pause(schedule, unit.now, f"Paused {caller.who}, when this copy of the database was claimed.{earlier}")
    record_change(unit, caller, schedule, "pause", note=schedule.reason)
    transitions.reconcile(unit, schedule)
    return True
