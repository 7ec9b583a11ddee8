"""The part of a scheduler that creates, reads and changes schedules."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Unpack

from django_chronis.api.builder import Builder, Fluent, PreparedJob
from django_chronis.api.gateway import Gateway, operations
from django_chronis.api.sync import twin
from django_chronis.api.types import (
    Changes,
    CronJob,
    DateJob,
    Filters,
    Function,
    Id,
    IntervalJob,
    Moment,
    RunStatuses,
    Unchecked,
)
from django_chronis.errors import InvalidScheduleError, JobNotFoundError, shown
from django_chronis.infos import Explanation, JobInfo, RunInfo, StepInfo
from django_chronis.options import CONFIG, respelled
from django_chronis.timing import TRIGGER_ARGS, every_type
from django_chronis.values import id_text

if TYPE_CHECKING:
    from django_chronis.models import Run, Schedule
    from django_chronis.operations import Caller


class Jobs(Fluent):
    """An unknown id raises JobNotFoundError, and a state that rules the change out InvalidJobStateError."""

    gateway: Gateway

    def _with(self, fields: Mapping[str, Any]) -> Builder:
        return Builder(self.gateway, fields)

    def _create_directly(self, kind: str, func: Function, given: Mapping[str, Any]) -> JobInfo:
        fields = respelled(given, CONFIG | {"args", "kwargs", *TRIGGER_ARGS[kind]})
        return self.gateway.create({"args": None, "kwargs": None, **fields, "function": func, "trigger_type": kind})

    def create_interval_job(self, /, func: Function, **options: Unpack[IntervalJob]) -> JobInfo:
        """`every(...)` in one call: its arguments, `args`, `kwargs` and any option of `config`."""
        return self._create_directly(every_type(options), func, options)

    def create_cron_job(self, /, func: Function, **options: Unpack[CronJob]) -> JobInfo:
        """`on(...)` in one call: its arguments, `args`, `kwargs` and any option of `config`."""
        return self._create_directly("cron", func, options)

    def create_date_job(self, /, func: Function, run_date: Moment | timedelta, **options: Unpack[DateJob]) -> JobInfo:
        """`once(...)` in one call, with `args`, `kwargs` and any option of `config`."""
        return self._create_directly("date", func, {**options, "run_date": run_date})

    def create_many(self, items: Iterable[PreparedJob]) -> list[JobInfo]:
        """Store jobs that builders have prepared, all or none. An error names the item's position, counting from 0."""
        fields = []
        for position, item in enumerate(items):
            if not isinstance(item, PreparedJob):
                raise InvalidScheduleError(
                    f"Item {position} is {shown(item)}. Make it with a builder, as in scheduler.once().prepare(func)."
                )
            fields.append(item.fields)
        return self.gateway.change(lambda caller: list(operations.job_infos(operations.create_many(caller, fields))))

    def get_job(self, job_id: Id) -> JobInfo | None:
        """The job or rule, or None."""
        try:
            return self.gateway.ask(lambda caller: operations.find(caller, job_id).info())
        except JobNotFoundError:
            return None

    def query_jobs(self, filters: Filters | Unchecked | None = None, limit: int | None = None) -> list[JobInfo]:
        """Jobs and rules that match every filter, oldest first. An unknown filter raises InvalidScheduleError."""

        def query(caller: "Caller") -> list[JobInfo]:
            return [each.info() for each in operations.query_with_tasks(caller, filters, limit)]

        return self.gateway.ask(query)

    def get_runs(self, job_id: Id, limit: int | None = 50, *, status: RunStatuses | None = None) -> list[RunInfo]:
        """Newest first. With `status`, only the runs that have it, or one of several."""

        def read(caller: "Caller") -> list[RunInfo]:
            schedule = operations.find(caller, job_id)
            runs = operations.with_status(operations.runs_of(caller, schedule), status)
            return [run.info(schedule.job_id) for run in operations.first(runs, limit)]

        return self.gateway.ask(read)

    def explain(self, job_id: Id, at: Moment | None = None) -> Explanation:
        """Why it did or did not run at that time; with none, where it stands now."""
        return self.gateway.ask(lambda caller: operations.explain(caller, id_text(job_id), at))

    def update_job(self, /, job_id: Id, **changes: Unpack[Changes]) -> JobInfo:
        """Change options, arguments, payload or timing. The id and history stay."""
        return self.gateway.change(lambda caller: operations.update(caller, id_text(job_id), changes).info())

    def pause_job(self, job_id: Id, until: Moment | None = None) -> bool:
        """False if it was paused already."""
        return self.gateway.change(lambda caller: operations.pause(caller, id_text(job_id), until=until).changed)

    def resume_job(self, job_id: Id) -> bool:
        """False if it was not paused. Slots that passed meanwhile do not fire."""
        return self.gateway.change(lambda caller: operations.resume(caller, id_text(job_id)).changed)

    def snooze_job(
        self, job_id: Id, until: Moment | None = None, duration: timedelta | float | str | None = None
    ) -> JobInfo:
        """Move the next fire, or the end of a snooze. A job never fires sooner than its own time; a rule may."""
        return self.gateway.change(
            lambda caller: operations.snooze(caller, id_text(job_id), until=until, duration=duration).schedule.info()
        )

    def unsnooze_job(self, job_id: Id) -> JobInfo:
        """Undo a snooze, if there is one. The slots that have passed stay skipped, and the rest come back."""
        return self.gateway.change(lambda caller: operations.unsnooze(caller, id_text(job_id)).schedule.info())

    def skip_job(self, job_id: Id, at: Moment | date | None = None, until: Moment | date | None = None) -> JobInfo:
        """Skip the next slot, the one `at` a time, all of a day's, or those from `at` through `until`."""
        return self.gateway.change(
            lambda caller: operations.skip(caller, id_text(job_id), at=at, until=until).schedule.info()
        )

    def unskip_job(self, job_id: Id, at: Moment | date | None = None) -> JobInfo:
        """Take back the skip that covers a time or reaches into a day; with none given, all of them."""
        return self.gateway.change(lambda caller: operations.unskip(caller, id_text(job_id), at=at).schedule.info())

    def run_now(self, job_id: Id, keep: bool = False) -> RunInfo:
        """An extra run, returned pending. On an armed one-shot it is that one run, unless `keep`."""
        return _run_info(*self.gateway.change(lambda caller: operations.run_now(caller, id_text(job_id), keep=keep)))

    def retry_run(self, run_id: str) -> RunInfo:
        """A new run for the slot of one that failed or did not run. A task or a workflow goes on in its own run.

        Raises InvalidJobStateError if a later run of that slot has succeeded or is unfinished.
        """
        return _run_info(*self.gateway.change(lambda caller: operations.retry_run(caller, run_id)))

    def backfill(self, job_id: Id, start: Moment | date, end: Moment | date, again: bool = False) -> int:
        """Add a run for each past slot from `start` through `end`, and return how many.

        Slots with an unfinished run are left out, and so are those that succeeded, unless `again`. A span of more
        than 10,000 slots raises InvalidScheduleError.
        """
        return self.gateway.change(
            lambda caller: len(operations.backfill(caller, id_text(job_id), start, end, again=again).slots)
        )

    def cancel_backfill(self, job_id: Id) -> int:
        """Cancel the runs of its backfills that have not started. Returns how many."""
        return self.gateway.change(lambda caller: operations.cancel_backfill(caller, id_text(job_id)))

    def cancel_job(self, job_id: Id) -> JobInfo:
        """End it and its unstarted runs, keeping the history. One that has ended is left as it is."""
        return self.gateway.change(lambda caller: operations.cancel(caller, id_text(job_id)).schedule.info())

    def stop_job(self, job_id: Id) -> JobInfo:
        """Cancel what waits and stop what runs, of a task or a job. A schedule that repeats keeps its later slots."""
        return self.gateway.change(lambda caller: operations.stop_job(caller, id_text(job_id)).schedule.info())

    def send(self, job_id: Id, name: str, payload: Any = None, *, key: Id | None = None) -> bool:
        """Give a workflow a message, in the caller's transaction. False if one with that `key` was sent before.

        Raises InvalidJobStateError if its run has ended.
        """
        return self.gateway.change(
            lambda caller: operations.send(caller, id_text(job_id), name, payload, key=key).changed
        )

    def end_sleep(self, job_id: Id) -> bool:
        """End a workflow's sleep now, or a step's wait for its next try. False if it was in neither."""
        return self.gateway.change(lambda caller: operations.end_sleep(caller, id_text(job_id)).changed)

    def get_steps(self, job_id: Id) -> list[StepInfo]:
        """The timeline of a workflow, by the id of its task, its job or its run."""
        return self.gateway.ask(
            lambda caller: operations.timeline(caller, operations.find_run(caller, id_text(job_id))[1])
        )

    def delete_job(self, job_id: Id) -> bool:
        """Remove it and its history. False if there is no such schedule."""
        return self.gateway.change(lambda caller: operations.delete(caller, id_text(job_id)))

    def pause_owner(self, owner: Id) -> int:
        """Hold all of the owner's schedules, later ones too. Returns how many it held."""
        return self.gateway.change(lambda caller: operations.pause_owner(caller, owner))

    def resume_owner(self, owner: Id) -> int:
        """Undo `pause_owner`, leaving individual pauses as they are. Returns how many it released."""
        return self.gateway.change(lambda caller: operations.resume_owner(caller, owner))

    def delete_owner(self, owner: Id) -> int:
        """Erase the owner's schedules, their history and all else that names them. Returns how many schedules."""
        return self.gateway.change(lambda caller: operations.delete_owner(caller, owner))

    def pause_queue(self, queue: str, until: Moment | None = None) -> int:
        """Hold the queue's jobs, later ones too, or with "*" every job and rule. Returns how many it held."""
        return self.gateway.change(lambda caller: operations.pause_queue(caller, queue, until=until))

    def resume_queue(self, queue: str) -> int:
        """Undo `pause_queue`, leaving other pauses as they are. Returns how many schedules it released."""
        return self.gateway.change(lambda caller: operations.resume_queue(caller, queue))

    acreate_interval_job = twin(create_interval_job)
    acreate_cron_job = twin(create_cron_job)
    acreate_date_job = twin(create_date_job)
    acreate_many = twin(create_many)
    aget_job = twin(get_job)
    aquery_jobs = twin(query_jobs)
    aget_runs = twin(get_runs)
    aexplain = twin(explain)
    aupdate_job = twin(update_job)
    apause_job = twin(pause_job)
    aresume_job = twin(resume_job)
    asnooze_job = twin(snooze_job)
    aunsnooze_job = twin(unsnooze_job)
    askip_job = twin(skip_job)
    aunskip_job = twin(unskip_job)
    arun_now = twin(run_now)
    aretry_run = twin(retry_run)
    abackfill = twin(backfill)
    acancel_backfill = twin(cancel_backfill)
    acancel_job = twin(cancel_job)
    astop_job = twin(stop_job)
    asend = twin(send)
    aend_sleep = twin(end_sleep)
    aget_steps = twin(get_steps)
    adelete_job = twin(delete_job)
    apause_queue = twin(pause_queue)
    aresume_queue = twin(resume_queue)
    apause_owner = twin(pause_owner)
    aresume_owner = twin(resume_owner)
    adelete_owner = twin(delete_owner)


def _run_info(schedule: "Schedule", run: "Run") -> RunInfo:
    return run.info(schedule.job_id)
