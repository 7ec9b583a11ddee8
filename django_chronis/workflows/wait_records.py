"""What each kind of wait stores when it begins, and what it gives once it is over."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django_chronis.conf import site_settings
from django_chronis.db.row_access import Rows
from django_chronis.db.wake_ups import wake_workers
from django_chronis.models import Message, Step
from django_chronis.models.workflow import StepStatus
from django_chronis.registry.functions import Registry
from django_chronis.runs.caller import Caller
from django_chronis.runs.task_insertion import Drafts, Request
from django_chronis.runs.waits import unread_messages
from django_chronis.statuses import Cause, RunStatus
from django_chronis.storable import json_text
from django_chronis.timing import format_utc
from django_chronis.workflows.child_outcomes import Failure, in_order
from django_chronis.workflows.journal import Journal
from django_chronis.workflows.replay import Place, Replay
from django_chronis.workflows.stored_values import load_value

End = datetime | timedelta

_BATCH = 2000
_MOST_GATHERED_BYTES = 8 * 1024 * 1024
_ERROR_LENGTH = 200


def sleep(replay: Replay, place: Place, end: End) -> None:
    journal = Journal.of(replay)
    if (step := journal.open(place)).status != StepStatus.WAITING:
        return
    step.wake_at = step.wake_at or _instant(journal, end)
    if step.wake_at <= journal.now():
        journal.finish(step, StepStatus.SUCCEEDED)
        return
    if not journal.is_stored(step):
        journal.save(step)
    replay.suspend(step.id)


def receive(replay: Replay, place: Place, names: list[str], end: End | None) -> tuple[str, Any]:
    """The message's name and payload."""
    journal = Journal.of(replay)
    step = journal.open(place)

    def look() -> None:
        vars(step).update(before)  # This transaction may be tried again.
        if message := unread_messages(journal.store, step).first():
            journal.store.all(Message).filter(id=message.id).update(received_at=journal.now())
            step.name, step.value_json, step.types_json = message.name, message.payload_json, message.types_json
            journal.mark(step, StepStatus.SUCCEEDED)
        elif step.wake_at and step.wake_at <= journal.now():
            step.error = f"No message {' or '.join(map(repr, names))} came by {format_utc(step.wake_at)}."
            journal.mark(step, StepStatus.FAILED)

    if step.status == StepStatus.WAITING:
        if not journal.is_stored(step):
            step.names_json, step.wake_at = json.dumps(names), None if end is None else _instant(journal, end)
        before = vars(step).copy()
        journal.save_with(step, look)
    if step.status == StepStatus.WAITING:
        replay.suspend(step.id)
    if step.status == StepStatus.FAILED:
        raise replay.blame(TimeoutError(step.error), step.id)
    return step.name, load_value(step.value_json, step.types_json)


def gather(replay: Replay, place: Place, items: Sequence[Any], limit: int | None, raises: bool) -> list[Any]:
    journal = Journal.of(replay)
    if (step := journal.open(place)).status == StepStatus.WAITING:
        if not journal.is_stored(step):
            step.children = step.children_left = len(items)
            step.children_at_once, step.held_from = limit, limit
        if items and not journal.is_stored(step):
            requests, registry = _requests(replay, items), items[0].task.get_backend().registry
            journal.save_with(step, lambda: _store_children(journal, step, requests, registry))
        if step.children_left:
            replay.suspend(step.id)
        _collect(journal, step, raises)
    stored = json.loads(step.value_json or "{}")
    found, error = in_order(stored["values"], [Failure(*each) for each in stored["failures"]])
    if error and raises:
        raise replay.blame(error, step.id)
    return found


def _instant(journal: Journal, end: End) -> datetime:
    return end if isinstance(end, datetime) else journal.now() + end


def _requests(replay: Replay, items: Sequence[Any]) -> list[Request]:
    """With the parent's owner and metadata, under a child's own."""
    run, known, backends, inherited = replay.run, dict[int, Any](), dict[str, Any](), dict[str | None, str | None]()
    requests = []
    for task, args, kwargs in items:
        backend = backends.get(task.backend) or backends.setdefault(task.backend, task.get_backend())
        request: Request = backend.request(task, args, kwargs, known)
        if (own := request.metadata_json) not in inherited:
            merged = run.metadata | json.loads(own or "{}")
            inherited[own] = json_text(merged, "metadata") if merged else None
        owner = run.owner if request.owner is None else request.owner
        requests.append(request._replace(owner=owner, metadata_json=inherited[own], unique=None))
    return requests


def _store_children(journal: Journal, step: Step, requests: list[Request], registry: Registry) -> None:
    store = journal.store
    drafts = Drafts(Caller(store, site_settings(), registry, warn=lambda message: None), journal.now())
    for start in range(0, len(requests), _BATCH):
        children = [drafts.make(each) for each in requests[start : start + _BATCH]]
        for position, child in enumerate(children, start):
            child.parent, child.position = step.id, position
            if step.children_at_once and position >= step.children_at_once:
                child.cause, child.due_at, child.ready_at = Cause.TURN.value, None, None
        Rows(store).insert(children)
    wake_workers(store, journal.now())


def _collect(journal: Journal, step: Step, raises: bool) -> None:
    """The values are copied, so that a replay needs neither a query nor the children."""
    texts, size = ["null"] * (step.children or 0), 0
    failures = {position: Failure(position, None, "deleted", "It was deleted.") for position in range(len(texts))}
    children = journal.store.runs.children_of(step.id)
    columns = "position", "id", "status", "result_json", "error", "reason", "finished_at"
    for start in range(0, len(texts), _BATCH):
        with journal.outlasting_outages():
            rows = list(children.filter(position__range=(start, start + _BATCH - 1)).values_list(*columns))
        for position, key, status, result, error, reason, finished_at in rows:
            if finished_at is None:  # Somebody has just had it run again.
                journal.replay.suspend(rest=0.1)
            if status == RunStatus.SUCCEEDED:
                texts[position], size = result or "null", size + len((result or "").encode())
                del failures[position]
            else:
                failures[position] = Failure(position, key, status, (error or reason or "")[:_ERROR_LENGTH])
        if size > _MOST_GATHERED_BYTES:
            journal.replay.refuse(
                "The values of a gather's children are more than 8 MiB together. Have them return ids."
            )
    listed = list(failures.values())
    if len(json.dumps(listed)) > _MOST_GATHERED_BYTES / 2:  # Each child's own run has its whole error.
        listed = [each._replace(error=None) for each in listed]
    step.value_json = f'{{"values":[{",".join(texts)}],"failures":{json.dumps(listed)}}}'
    step.error = f"{len(failures):,} of {len(texts):,} children did not succeed." if failures else None
    journal.finish(step, StepStatus.FAILED if failures and raises else StepStatus.SUCCEEDED)
