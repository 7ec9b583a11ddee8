"""Keeping the jobs that the code declares in step with their rows, across rolling deploys."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import IntegrityError

from django_chronis.errors import JobAlreadyExistsError, JobNotFoundError, SchedulerError
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.registry.functions import Declaration
from django_chronis.registry.naming import default_name
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.cancellation import end_schedule
from django_chronis.schedules.creation import insert
from django_chronis.schedules.definition import build
from django_chronis.schedules.edit_transaction import edit, record_change
from django_chronis.schedules.update import apply, warn_if_start_is_past

RETIRE_AFTER = timedelta(minutes=10)
RETIRED = "retired"  # In place of the fingerprint of a job that has left the code.
_SITE, _HAND_MADE = "site:", "own:"


class Declarations:
    def __init__(self, caller: Caller, *, retires: bool) -> None:
        self._caller = replace(caller, name="code", warn=partial(logger.warning, "%s"))
        self._retires = retires
        self._complaints: set[str] = set()

    def fingerprints(self) -> dict[str, str]:
        return {job_id: self._fingerprint(each) for job_id, each in self._caller.registry.declarations.copy().items()}

    def _fingerprint(self, declaration: Declaration) -> str:
        caller = self._caller
        defaults: list[object] = [settings.TIME_ZONE, caller.settings.grace, caller.settings.if_missed or "skip"]
        if options := caller.registry.task_options(declaration.fields["function"]):
            defaults.append(
                {
                    name: default_name(each) if callable(each) else each
                    for name, each in options.items()
                    if each is not None
                }
            )
        text = json.dumps([declaration.fields, defaults], sort_keys=True, default=_stable)
        return (_SITE if caller.registry.site else _HAND_MADE) + hashlib.sha256(text.encode()).hexdigest()[:32]

    def sync(self) -> bool:
        """True if a row was made or changed."""
        ours, store = self.fingerprints(), self._caller.store
        if not ours and not self._retires:
            return False
        rows = {each.job_id: each for each in list(store.schedules.filter(declaration__isnull=False))}
        held = {pair for worker in store.workers.live(store.now()) for pair in worker.capabilities.declarations.items()}
        changed = False
        for job_id, fingerprint in ours.items():
            row, declaration = rows.get(job_id), self._caller.registry.declarations[job_id]
            try:
                if row is None or (row.declaration != fingerprint and (job_id, row.declaration) not in held):
                    self._write(job_id, declaration, fingerprint, row.declaration if row else None)
                    changed = True
                elif row.undeclared_since or (row.declaration == fingerprint and row.declared_in != declaration.source):
                    self._touch(row, undeclared_since=None, declared_in=declaration.source)
            except SchedulerError as error:
                self._complain(f"The job declared at {declaration.source} cannot be stored: {error}")
        if self._retires:
            declared = ours.keys() | {job_id for job_id, fingerprint in held if fingerprint.startswith(_SITE)}
            for row in rows.values():
                if row.job_id not in declared and (row.declaration or "").startswith(_SITE):
                    self._retire_in_time(row)
        return changed

    def _write(self, job_id: str, declaration: Declaration, fingerprint: str, seen: str | None) -> None:
        caller = self._caller

        def mark(schedule: Schedule) -> None:
            schedule.declaration, schedule.declared_in = fingerprint, declaration.source
            schedule.undeclared_since = None

        def change(unit: UnitOfWork, schedule: Schedule) -> None:
            if schedule.is_rule or schedule.owner != declaration.fields.get("owner", schedule.owner):
                raise JobAlreadyExistsError(f"The id {job_id!r} belongs to a rule, or to another owner's job.")
            if schedule.declaration == seen:  # Else another worker got here first.
                apply(unit, caller, schedule, declaration.fields, whole=True)
                mark(schedule)

        try:
            edit(caller, job_id, change)
        except JobNotFoundError:
            draft = build(caller, declaration.fields, caller.store.now())
            mark(draft)
            with suppress(IntegrityError):
                caller.transact(lambda unit: insert(unit, caller, draft))
                warn_if_start_is_past(caller, draft, draft.created_at)

    def _retire_in_time(self, row: Schedule) -> None:
        now = self._caller.store.now()

        def change(unit: UnitOfWork, schedule: Schedule) -> None:
            if (schedule.declaration, schedule.undeclared_since) != (row.declaration, row.undeclared_since):
                return
            # One that has ended keeps its fingerprint, so that the same code coming back does not run it again.
            if schedule.ended_at is None:
                schedule.declaration = RETIRED
                end_schedule(unit, schedule, "Retired: the code no longer declares it.")
                record_change(unit, self._caller, schedule, "retire")
                logger.info("%s is retired: no worker declares it.", schedule.job_id)

        if row.undeclared_since is None:
            self._touch(row, undeclared_since=now)
        elif row.ended_at is None and now - row.undeclared_since >= RETIRE_AFTER:
            with suppress(JobNotFoundError):
                edit(self._caller, row.job_id, change)

    def _touch(self, row: Schedule, **columns: object) -> None:
        store = self._caller.store
        store.atomically(lambda: store.schedules.filter(id=row.id).update(**columns))

    def _complain(self, message: str) -> None:
        if message not in self._complaints:
            self._complaints.add(message)
            logger.error("%s", message)


def _stable(value: object) -> str:
    return str(sorted(map(str, value)) if isinstance(value, set | frozenset) else value)
