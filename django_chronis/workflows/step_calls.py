"""Calling a step's function, or giving what it stored."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.db import DatabaseError, Error, transaction

from django_chronis.errors import InvalidScheduleError, JobTimeoutError, Retry, WorkflowError
from django_chronis.execution.current_run import active_step
from django_chronis.execution.invocation import judged_failure
from django_chronis.logs import logger
from django_chronis.models import Step
from django_chronis.models.instances import copied
from django_chronis.models.workflow import StepStatus
from django_chronis.runs.retry import Policy, next_try_at
from django_chronis.workflows.journal import Journal
from django_chronis.workflows.replay import Place, Replay
from django_chronis.workflows.stored_values import dump_exception, dump_value, load_exception, load_value

_NOT_THE_STEPS_OWN = (WorkflowError, JobTimeoutError)
_TRIES_AFTER_DEADLOCKS = 4


def call_step(replay: Replay, place: Place, options: Any, work: Callable[[], Any]) -> Any:
    if replay.claim is None:
        with _inside(place):
            return _stored_form(replay, place, work())
    journal = Journal.of(replay)
    if options.atomic and options.atomic != journal.store.alias:
        replay.refuse(
            f"The step {place.name} is atomic on the database {options.atomic!r}, but the scheduler's is "
            f"{journal.store.alias!r}, and the two cannot commit together. If it writes to the scheduler's, say so "
            f"with atomic={journal.store.alias!r}."
        )
    if (step := _open(journal, place)).status == StepStatus.WAITING:
        try:
            if options.atomic:
                return _value_of(_call_atomically(journal, place, step, work))
            with _inside(place):
                result = work()
        except (Exception, Retry) as error:
            _fail(journal, step, options, error)
            raise
        _succeed(journal, step, result)
    return _value_of(step)


async def acall_step(replay: Replay, place: Place, options: Any, work: Callable[[], Awaitable[Any]]) -> Any:
    if replay.claim is None:
        with _inside(place):
            return _stored_form(replay, place, await work())
    with replay.side_by_side():
        if (step := await sync_to_async(_open)(journal := Journal.of(replay), place)).status == StepStatus.WAITING:
            try:
                with _inside(place):
                    result = await work()
            except (Exception, Retry) as error:
                await sync_to_async(_fail)(journal, step, options, error)
                raise
            await sync_to_async(_succeed)(journal, step, result)
        return _value_of(step)


@contextmanager
def _inside(place: Place) -> Iterator[None]:
    token = active_step.set(place.id)
    try:
        yield
    finally:
        active_step.reset(token)


def _open(journal: Journal, place: Place) -> Step:
    step = journal.open(place)
    if step.status == StepStatus.FAILED:
        raise journal.replay.blame(load_exception(step.exception_json, step.error), step.id)
    if step.status == StepStatus.WAITING and step.wake_at and step.wake_at > journal.now():
        journal.replay.suspend(step.id)
    return step


def _value_of(step: Step) -> Any:
    return load_value(step.value_json, step.types_json)


def _dumped(replay: Replay, name: str, result: object) -> tuple[str, str | None]:
    try:
        return dump_value(result, f"The value of the step {name}")
    except InvalidScheduleError as error:  # Its work is done, so another try would only do it twice.
        replay.refuse(str(error))


def _stored_form(replay: Replay, place: Place, result: object) -> Any:
    return load_value(*_dumped(replay, place.name, result))


def _note_success(journal: Journal, step: Step, result: object) -> None:
    step.value_json, step.types_json = _dumped(journal.replay, step.name, result)
    step.tries, step.wake_at = step.tries + 1, None
    journal.mark(step, StepStatus.SUCCEEDED)


def _succeed(journal: Journal, step: Step, result: object) -> None:
    _note_success(journal, step, result)
    journal.save(step)


def _fail(journal: Journal, step: Step, policy: Policy, error: BaseException) -> None:
    """Returns if the error is final, and else unwinds the workflow until the next try."""
    if isinstance(error, _NOT_THE_STEPS_OWN):
        return
    outcome, replay = judged_failure(error), journal.replay
    step.tries, step.error, step.traceback = step.tries + 1, outcome.error, outcome.traceback
    step.wake_at = next_try_at(policy, step.tries, outcome, journal.now(), jitter=journal.has_jitter)
    if step.wake_at:
        journal.save(step)
        replay.suspend(step.id)
    step.exception_json = dump_exception(error)
    journal.finish(step, StepStatus.FAILED)
    replay.blame(error, step.id)


def _call_atomically(journal: Journal, place: Place, step: Step, work: Callable[[], Any]) -> Step:
    """At the site's own isolation level. The fence comes last, so the run's row is locked only for the commit."""
    store = journal.store
    for _ in range(_TRIES_AFTER_DEADLOCKS):
        done, has_committed, link = copied(step), list[bool](), object()
        try:
            with transaction.atomic(store.alias):
                link = store.connection.connection
                store.dialect.begin(store.connection, None, is_own=False)
                store.connection.on_commit(partial(has_committed.append, True))
                with _inside(place):
                    _note_success(journal, done, work())
                journal.write(done)
        except Exception as error:
            if has_committed:
                logger.exception("An on_commit callback of the step %s raised. The step has committed.", step.name)
            elif isinstance(error, DatabaseError) and store.dialect.is_contention(error):
                continue
            elif isinstance(error, Error) and (
                store.connection.connection is not link or not store.connection.is_usable()
            ):
                break  # The connection was cut. Only a replay can tell whether it committed.
            else:
                raise
        return done
    return journal.replay.suspend(rest=1)
