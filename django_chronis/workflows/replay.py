"""One pass through a workflow's function: which step each call is, and how the pass ends. It makes no query."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar, cast

from asgiref.sync import sync_to_async

from django_chronis.errors import Cancelled, Suspended, WorkflowError
from django_chronis.execution.current_run import CurrentRun, active_run, context_of
from django_chronis.logs import logger
from django_chronis.runs.outcome import STOPPED, Outcome, failure
from django_chronis.statuses import RunStatus

T = TypeVar("T")

MOST_STEPS = 10_000
_WARN_AT = 8_000
_AFRESH = "To go on for longer, enqueue the workflow again with the state that it needs, and return."


@dataclass(frozen=True)
class Place:
    """A step or a wait that the function has reached."""

    id: str
    kind: str
    name: str
    arguments: str | None
    is_undoing: bool  # Cancelled had been raised by then.


class Replay:
    def __init__(self, run: CurrentRun) -> None:
        self.run, self.context = run, context_of(run)
        self.claim = self.context.claim()  # None under EAGER, where nothing is stored and nothing waits.
        self.journal: object = None  # Its Journal, once it has needed one.
        self._reached: Counter[str] = Counter()
        self._codes: dict[str, object] = {}
        self._count = 0
        self._is_undoing = self._is_over = False
        self._awaited: dict[str, None] | None = None  # Set once it has to wait.
        self._rest = 0.0
        self._fault: WorkflowError | None = None
        self._raised: list[tuple[BaseException, str]] = []
        self._under_way: set[asyncio.Event] = set()

    @classmethod
    def current(cls) -> "Replay | None":
        """None outside a run."""
        if (run := active_run.get()) is None:
            return None
        context = context_of(run)
        context.workflow = context.workflow or cls(run)
        return cast(Replay, context.workflow)

    def reach(self, kind: str, name: str, arguments: str | None = None, code: object = None) -> Place:
        """Raises if the pass is unwinding, so that nothing more runs."""
        from django_chronis.models.workflow import step_id

        if self._fault:
            raise self._fault
        if self._awaited is not None or self._is_over:
            raise Suspended
        if code is not None and self._codes.setdefault(name, code) is not code:
            self.refuse(f"Two different steps are named {name!r}. Give one of them @step(name=...).")
        self._count += 1
        if self._count > MOST_STEPS:
            self.refuse(f"A run may have {MOST_STEPS:,} steps and waits, and {name} is one more. {_AFRESH}")
        if self._count == _WARN_AT:
            logger.warning("%s has reached %d of its %d steps. %s", self.run.job_id, _WARN_AT, MOST_STEPS, _AFRESH)
        # Tasks that run side by side reach their steps in another order on replay, so there the arguments count too.
        identity = f"{kind} {name} {arguments if self._is_side_by_side() else ''}"
        self._reached[identity] += 1
        return Place(
            step_id(self.run.run_id, identity, self._reached[identity]), kind, name, arguments, self._is_undoing
        )

    def _is_side_by_side(self) -> bool:
        with suppress(RuntimeError):
            return self.context.main_task is not None and asyncio.current_task() is not self.context.main_task
        return False

    def refuse(self, why: str) -> NoReturn:
        self._fault = self._fault or WorkflowError(why)
        raise self._fault

    def suspend(self, step: str | None = None, *, rest: float = 0) -> NoReturn:
        """With no step, it goes on after the `rest`."""
        self._awaited = {**(self._awaited or {}), **({step: None} if step else {})}
        self._rest = max(self._rest, rest)
        raise Suspended

    def cancel(self) -> NoReturn:
        self._is_undoing = True
        raise Cancelled

    def blame(self, exception: BaseException, step: str) -> BaseException:
        """If this exception ends the run, `retry_run` goes on from that step."""
        self._raised.append((exception, step))
        return exception

    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        self._under_way.add(ended := asyncio.Event())
        try:
            yield
        finally:
            self._under_way.remove(ended)
            ended.set()

    async def in_thread(self, work: Callable[..., T], *args: Any) -> T:
        with self.side_by_side():
            return await sync_to_async(work)(*args)

    async def settle(self) -> None:
        self._is_over = True
        while self._under_way:
            await next(iter(self._under_way)).wait()

    def conclude(self, outcome: Outcome) -> Outcome:
        """A wait or a fault stands, whatever the function made of its exception."""
        self._is_over, raised, self._raised = True, self._raised, []
        if self._fault:
            return replace(failure(self._fault), retry="never", at_steps=())
        if self._awaited is not None:
            return Outcome(RunStatus.PENDING, at_steps=tuple(self._awaited), wait=0 if self._awaited else self._rest)
        if isinstance(outcome.exception, Cancelled):
            return STOPPED
        if outcome.status is not RunStatus.FAILED:
            return outcome
        steps = {id(exception): step for exception, step in raised}
        return replace(outcome, at_steps=tuple(dict.fromkeys(_steps_behind(outcome.exception, steps, set()))))


def _steps_behind(exception: BaseException | None, steps: dict[int, str], seen: set[int]) -> Iterator[str]:
    """The step that raised it, or else those behind what it was raised from."""
    if exception is None or id(exception) in seen:
        return
    seen.add(id(exception))
    if id(exception) in steps:
        yield steps[id(exception)]
        return
    grouped = exception.exceptions if isinstance(exception, BaseExceptionGroup) else ()
    for each in (*grouped, exception.__cause__ or exception.__context__):
        yield from _steps_behind(each, steps, seen)
