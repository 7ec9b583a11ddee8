"""`sleep`, `receive` and `gather`, as a workflow calls them. What they store is in `wait_records`."""

import re
from collections.abc import Callable, Coroutine, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, Literal, NamedTuple, NoReturn, overload

from django_chronis import values
from django_chronis.conf import site_zone
from django_chronis.errors import InvalidScheduleError, WorkflowError, shown
from django_chronis.execution.current_run import active_step
from django_chronis.timing import parse_time
from django_chronis.workflows.replay import Replay
from django_chronis.workflows.stored_values import digest_of

MOST_CHILDREN = 100_000
_MOST_NAMES = 100
_DATE = re.compile(r"\s*\d{4}-")

Until = float | timedelta | datetime | str
Errors = Literal["raise", "return"]
_Wait = tuple[Replay, Callable[[], Any]]


class Received(NamedTuple):
    """What `receive` gives if it was asked for a list of names."""

    name: str
    payload: Any


def sleep(until: Until, *, name: str = "sleep") -> None:
    """Wait for a duration, or until an instant. The end is fixed when the run first gets here."""
    _sleep(until, name)[1]()


@overload
def receive(name: str, timeout: Until | None = None) -> Any: ...
@overload
def receive(name: list[str] | tuple[str, ...], timeout: Until | None = None) -> Received: ...
def receive(name: str | Sequence[str], timeout: Until | None = None) -> Any:
    """The payload of the oldest message of that name, or for a list of names a Received. Raises TimeoutError."""
    return _receive(name, timeout)[1]()


def gather(items: Iterable[Any], limit: int | None = None, errors: Errors = "raise") -> list[Any]:
    """Run prepared tasks as children, at most `limit` at once, and return their values in order.

    When all have ended it raises ChildFailed, if any has failed. With `errors="return"` those stand in the list.
    """
    found: list[Any] = _gather(items, limit, errors)[1]()
    return found


# These are no coroutine functions, so that each is known by when it was called and not by when it is awaited.
def asleep(until: Until, *, name: str = "sleep") -> Coroutine[Any, Any, None]:
    return Replay.in_thread(*_sleep(until, name))


def areceive(name: str | Sequence[str], timeout: Until | None = None) -> Coroutine[Any, Any, Any]:
    return Replay.in_thread(*_receive(name, timeout))


def agather(items: Iterable[Any], limit: int | None = None, errors: Errors = "raise") -> Coroutine[Any, Any, list[Any]]:
    return Replay.in_thread(*_gather(items, limit, errors))


def _sleep(until: Until, name: str) -> _Wait:
    replay, end = _replay("sleep"), _end("sleep", until)
    return replay, partial(_records(replay).sleep, replay, replay.reach("sleep", values.label("name", name)), end)


def _receive(name: str | Sequence[str], timeout: Until | None) -> _Wait:
    replay, given = _replay("receive"), name if isinstance(name, list | tuple | set | frozenset) else [name]
    if not 0 < len(given) <= _MOST_NAMES:
        raise values.refused("name", name, f"a name, or a list of 1 to {_MOST_NAMES}")
    names, end = (
        sorted({values.label("name", each) for each in given}),
        None if timeout is None else _end("timeout", timeout),
    )
    place = replay.reach("receive", ", ".join(names))

    def wait() -> Any:
        message = Received(*_records(replay).receive(replay, place, names, end))
        return message.payload if isinstance(name, str) else message

    return replay, wait


def _gather(items: Iterable[Any], limit: int | None, errors: Errors) -> _Wait:
    replay, listed = _replay("gather"), list(islice(items, MOST_CHILDREN + 1))
    if len(listed) > MOST_CHILDREN:
        replay.refuse(
            f"A gather may have {MOST_CHILDREN:,} children. Give each child several items, or gather in parts."
        )
    for position, item in enumerate(listed):
        if not hasattr(getattr(item, "task", None), "prepare"):
            _refuse_item(position, f"{shown(item)}. Make it with a task's prepare(...)")
        if item.task.job_id is not None or item.task.unique is not None:
            _refuse_item(position, "a task with a job_id or a unique key. A child belongs to its parent alone")
    place = replay.reach(
        "gather", "gather", digest_of([(each.task.module_path, each.args, each.kwargs) for each in listed])
    )
    most = None if limit is None else values.whole("limit", limit, 1)
    raises = values.choice("errors", errors, ("raise", "return")) == "raise"
    return replay, partial(_records(replay).gather, replay, place, listed, most, raises)


def _refuse_item(position: int, what: str) -> NoReturn:
    raise InvalidScheduleError(f"Item {position} is {what}.")


def _replay(wait: str) -> Replay:
    if (replay := Replay.current()) is None:
        raise WorkflowError(f"{wait}() was called outside a run. Enqueue the workflow, and in a test use simulate().")
    if active_step.get():
        replay.refuse(f"{wait}() was called inside a step, which would then run twice. Wait in the workflow itself.")
    return replay


def _records(replay: Replay) -> Any:
    """Late, since both need the models."""
    return import_module(f"django_chronis.workflows.{'wait_records' if replay.claim else 'eager_waits'}")


def _end(name: str, given: Until) -> datetime | timedelta:
    if isinstance(given, datetime) or (isinstance(given, str) and _DATE.match(given)):
        return parse_time(given, site_zone())
    seconds = given.total_seconds() if isinstance(given, timedelta) else given
    return timedelta(seconds=values.seconds(name, 0 if isinstance(seconds, int | float) and seconds < 0 else seconds))
