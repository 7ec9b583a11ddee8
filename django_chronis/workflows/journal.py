"""Reading and writing a run's steps, on the connection of the thread that runs the workflow, and behind the fence."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, cast

from django.db import InterfaceError, OperationalError, connections

from django_chronis.db.row_access import Rows
from django_chronis.db.store import Store
from django_chronis.execution.open_transactions import OUTER_BLOCKS, in_own_atomic_block
from django_chronis.logs import logger
from django_chronis.models import Step
from django_chronis.models.instances import column_names, filled, new_row
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.workflows.replay import Place, Replay

T = TypeVar("T")

_OUTAGE_REST = 2
# A gather's counts are left out: a worker changes them under the run's lock.
_OWN = column_names(Step, without=("id", "run_id", "children", "children_left", "children_at_once", "held_from"))
_stores: dict[str, Store] = {}  # Of a child process.


class Journal:
    def __init__(self, replay: Replay) -> None:
        assert replay.claim is not None
        self.replay, self._claim = replay, replay.claim
        self._next_number, self.has_jitter = 0, replay.claim.has_jitter

    @classmethod
    def of(cls, replay: Replay) -> "Journal":
        replay.journal = replay.journal or cls(replay)
        return cast(Journal, replay.journal)

    @cached_property
    def store(self) -> Store:
        if isinstance(given := self._claim.store, Store):
            return given
        return _stores.get(given[0]) or _stores.setdefault(given[0], Store.at(given))

    @cached_property
    def _stored(self) -> dict[str, Step]:
        """One query, and none on the first pass."""
        steps = (
            {each.id: each for each in self.store.all(Step).filter(run_id=self.replay.run.run_id)}
            if self._claim.is_replay
            else {}
        )
        self._next_number = max((each.number for each in steps.values()), default=0)
        return steps

    def now(self) -> datetime:
        moment: datetime = max(self.store.clock.estimate(), self._claim.fence["started_at"])
        return moment

    def open(self, place: Place) -> Step:
        """Its record, or a new one that is not stored yet. It raises in place of one that must not begin."""
        replay = self.replay
        self._check_surroundings(place)
        with self.outlasting_outages():
            step = self._stored.get(place.id)
        if step and step.arguments != place.arguments:
            replay.refuse(
                f"The step {place.name} was reached with other arguments than it recorded, so its result is not "
                "theirs. Work out inside a step whatever can change between passes, such as the time or a query's rows."
            )
        if step and step.status == StepStatus.CANCELLED:
            replay.cancel()
        if step and step.status != StepStatus.WAITING:
            return step
        if replay.context.stop_requested or replay.context.is_shutting_down():
            replay.suspend()
        if step is None:
            with self.outlasting_outages():
                self.store.now()  # In a child process, nothing else sets this clock.
            self._next_number += 1
            known = {"id": place.id, "kind": place.kind, "name": place.name, "arguments": place.arguments}
            step = new_row(
                Step,
                self.store.alias,
                **known,
                run_id=replay.run.run_id,
                number=self._next_number,
                started_at=self.now(),
            )
        if self._claim.is_cancelling and not (place.is_undoing and place.kind == StepKind.CALL):
            self.finish(step, StepStatus.CANCELLED)
            replay.cancel()
        return step

    def _check_surroundings(self, place: Place) -> None:
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            self.replay.refuse(f"{place.name} blocks, and was called in async code. Await its async form instead.")
        if place.kind == StepKind.CALL:
            if in_own_atomic_block(self.store.connection):
                self.replay.refuse(
                    f"The step {place.name} was called inside atomic(), where a rollback would make it run again. "
                    "Use @step(atomic=True) instead."
                )
        elif any(map(in_own_atomic_block, connections.all(initialized_only=True))):
            self.replay.refuse(
                f"{place.kind}() was called inside atomic(), which a wait would roll back. Wait outside the block."
            )

    def is_stored(self, step: Step) -> bool:
        return step.id in self._stored

    def finish(self, step: Step, status: StepStatus) -> None:
        self.mark(step, status)
        self.save(step)

    def mark(self, step: Step, status: StepStatus) -> None:
        step.status, step.finished_at = status.value, self.now()

    def save(self, step: Step) -> None:
        """A new record is one statement, which commits by itself."""
        with self.outlasting_outages():
            if self.is_stored(step):
                self.store.atomically(lambda: self.write(step))
            else:
                self.write(step)

    def save_with(self, step: Step, work: Callable[[], object]) -> None:
        """Do `work`, which may change the step, and save that, all behind the fence."""

        def together() -> None:
            self._fence()
            work()
            self.write(step)

        with self.outlasting_outages():
            self.store.atomically(together)

    def write(self, step: Step) -> None:
        """Inside a transaction, unless the record is new. An attempt that has lost its run unwinds from here."""
        if self.is_stored(step):
            self._fence()
            Rows(self.store).write([step], _OWN)
        else:
            self._fence(Step._meta.db_table, filled(step))

    def _fence(self, *insert: Any) -> None:
        connection = self.store.connection
        is_bounded = connection.in_atomic_block and not getattr(connection, OUTER_BLOCKS, 0)
        if not self.store.dialect.fenced(connection, self._claim.fence, *insert, is_bounded=is_bounded):
            self.replay.suspend()

    @contextmanager
    def outlasting_outages(self) -> Iterator[None]:
        """The scheduler's own trouble is no error for the workflow to catch. It goes on from its last record."""
        try:
            yield
        except (OperationalError, InterfaceError) as error:
            logger.warning("A step could not be read or stored, so the workflow will be replayed: %s", error)
            self.replay.suspend(rest=_OUTAGE_REST)
