"""The columns of the console's tables. A change list and a panel show a value in the same way."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_chronis.admin.console import cells
from django_chronis.admin.console.labels import STATUSES, TONES
from django_chronis.admin.console.visit import Visit, kind_of
from django_chronis.admin.console.wording import Wording
from django_chronis.models import Run, Schedule, Worker
from django_chronis.models.call import job_of
from django_chronis.models.run import BACKFILLED
from django_chronis.options import FAILURE_OPTIONS, SITE_OPTIONS, STARTING_OPTIONS, Choice, Option, Seconds, Switch
from django_chronis.statuses import FAILURES, SUCCESSES, UNFINISHED, JobStatus, RunStatus

STRIP_LENGTH = 10
# Each can be a mebibyte or 64 KiB, and no table shows them.
BULKY_IN_SCHEDULE = ("args_json", "kwargs_json", "argument_types_json", "payload_json", "metadata_json")
BULKY_IN_RUN = ("args_json", "kwargs_json", "event_json", "result_json", "checkpoint_json", "traceback", "log")
_PLAIN_WITHOUT_HEADING = ("name", "status", "detail", "timing", "strip", "buttons", "slot", "fire", "skip")


@dataclass(frozen=True)
class Column:
    name: str
    heading: object
    cell: Callable[[Any], object]

    @property
    def label(self) -> object:
        """What stands over each of its cells on a phone, where a table has no headings."""
        return "" if self.name in _PLAIN_WITHOUT_HEADING else self.heading


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: list[list[tuple[str, object]]]

    def rows_with_columns(self) -> list[list[tuple[Column, object]]]:
        return [[(column, cell) for column, (_name, cell) in zip(self.columns, row, strict=True)] for row in self.rows]


def table(columns: Sequence[Column], rows: Iterable[Any]) -> Table:
    return Table(columns, [[(column.name, column.cell(row)) for column in columns] for row in rows])


class Strips:
    """The latest runs of many schedules, from one query."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.runs: dict[int | None, list[Run]] = defaultdict(list)  # Oldest first.

    def load(self, schedules: Iterable[Schedule]) -> None:
        ranges = [
            Q(schedule_id=each.pk, sequence__gt=each.last_sequence - STRIP_LENGTH) for each in schedules if each.pk
        ]
        if ranges:
            runs = self._visit.store.runs.filter(reduce(operator.or_, ranges))
            found = runs.only("schedule_id", "sequence", "status")
            for run in sorted(found, key=lambda run: run.sequence):
                self.runs[run.schedule_id].append(run)

    def cell(self, schedule: Schedule) -> str:
        statuses = [run.status for run in ([schedule.only_run] if schedule.only_run else self.runs[schedule.pk])]
        if not statuses:
            return cells.NOTHING
        names = {status: str(STATUSES.get(status, status)) for status in set(statuses)}
        marks = format_html_join(
            "", '<i class="chronis-{}" title="{}"></i>', [(TONES.get(each, "idle"), names[each]) for each in statuses]
        )
        spoken = ", ".join(names[each] for each in statuses)
        return format_html('<span class="chronis-strip" role="img" aria-label="{}">{}</span>', spoken, marks)


def last_failures(visit: Visit, schedules: Iterable[Schedule], *, live: bool = False) -> dict[int | None, Run]:
    """By its schedule's key, however many records have followed it. With `live`, a backfill's runs come last."""
    failed = visit.store.runs.filter(schedule_id=OuterRef("pk"), status__in=FAILURES)
    keys = [each.pk for each in schedules if each.pk]
    any_kind, own = (
        Subquery(each.order_by("-sequence").values("id")[:1]) for each in (failed, failed.exclude(BACKFILLED))
    )
    last = Coalesce(own, any_kind) if live else any_kind
    ids = visit.store.schedules.filter(pk__in=keys).annotate(failure=last).values_list("failure", flat=True)
    return {run.schedule_id: run for run in visit.store.runs.filter(id__in=list(ids)).defer(*BULKY_IN_RUN)}


def schedule_link(visit: Visit, schedule: Schedule) -> str:
    url = visit.schedule_url(schedule) if visit.may("view", kind_of(schedule)) else None
    return cells.link(url, cells.brief(schedule.name, 80))


def schedule_name(visit: Visit, schedule: Schedule) -> str:
    work = schedule.function or " / ".join(filter(None, (schedule.namespace, schedule.target)))
    notes = [each for each in (work, schedule.owner) if each and each != schedule.name]
    return cells.stacked(schedule_link(visit, schedule), " \N{MIDDLE DOT} ".join(notes))


def run_name(visit: Visit, run: Run) -> str:
    return schedule_name(visit, job_of(run))


def schedule_status(schedule: Schedule) -> str:
    is_snoozed = schedule.shown_status == JobStatus.SCHEDULED and schedule.snoozed_until
    return cells.badge("snoozed" if is_snoozed else schedule.shown_status)


def option_facts(job: Schedule) -> list[tuple[str, object]]:
    """The options of a job that are not at their defaults, in the words of its form."""
    changed = (each for each in (*FAILURE_OPTIONS, *STARTING_OPTIONS) if each.name not in SITE_OPTIONS)
    return [
        (each.label, option_text(each, value))
        for each in (() if job.is_rule else changed)
        if (value := getattr(job, each.name)) not in (each.default, None)
    ]


def option_text(option: Option, value: Any) -> object:
    match option:
        case Seconds():
            return cells.length(value)
        case Choice():
            return option.choices.get(value, value)
        case Switch():
            return _("Yes") if value else _("No")
    return str(value)


def next_fire(visit: Visit, schedule: Schedule) -> str:
    end = schedule.snoozed_until
    snoozed = end and _("Snoozed until %s") % cells.clock_time(end.astimezone(schedule.zone()))
    if schedule.is_on_hold and not schedule.ended_at:
        until = None if schedule.is_held else schedule.paused_until
        return cells.stacked(_("On hold"), until and _("resumes %s") % cells.relative(until, visit.now), snoozed)
    fire = schedule.next_fire()
    if fire is None and schedule.next_slot:
        return cells.stacked(cells.NOTHING, _("What was to come is skipped."))
    if end and fire in (None, end):
        return cells.stacked(cells.relative(end, visit.now), snoozed)
    return cells.stacked(cells.when(fire, visit.now, schedule.local(fire)), snoozed)


def run_link(visit: Visit, run: Run, text: object) -> str:
    return cells.link(visit.url("run_change", run.pk) if visit.may("view", "run") else None, text)


def rerun_link(visit: Visit, run: Run) -> str:
    """To the run that it was run again as, once `visit.load_reruns` has looked for it."""
    if (rerun := visit.reruns.get(run.pk)) is None:
        return ""
    if not visit.may("view", "run"):
        return _("It was run again.")
    return cells.link(visit.url("run_change", rerun), _("See the new run"))


def run_buttons(visit: Visit, run: Run, schedule: Schedule) -> str:
    rerun = rerun_link(visit, run)
    if not visit.may("operate", kind_of(schedule)):
        return rerun
    if run.status == RunStatus.PENDING or (run.is_running and not schedule.is_rule):
        return (
            _("Stopping")
            if run.stop_requested
            else cells.button(visit.url("run_stop", run.pk, **visit.kept), _("Stop"))
        )
    if run.status in (*UNFINISHED, *SUCCESSES) or (schedule.is_set_aside and not schedule.only_run):
        return rerun
    again = visit.url("run_again", run.pk, **visit.kept)
    if run.slots == 1 or run.last_slot is None:
        return rerun or cells.button(again, _("Run again"))
    span = {"start": run.scheduled_for, "end": run.last_slot}
    query = {name: (schedule.local(moment) or moment).isoformat(" ") for name, moment in span.items()}
    every = cells.link(
        visit.url(f"{kind_of(schedule)}_backfill", schedule.pk, **query), _("Run all %d again…") % run.slots
    )
    return format_html("{} {}", every, rerun or cells.button(again, _("Run the first again")))


def run_columns(visit: Visit, schedule: Schedule | None = None) -> list[Column]:
    """For the runs of one schedule, times are in its zone."""
    wording = Wording.of(schedule)

    def slot(run: Run) -> str:
        local = schedule.local(run.scheduled_for) if schedule else None
        return run_link(visit, run, cells.when(run.scheduled_for, visit.now, local))

    def outcome(run: Run) -> str:
        slots = ngettext("%d slot", "%d slots", run.slots) % run.slots if run.slots > 1 else None
        return cells.stacked(cells.badge(run.status), slots, run.attempt > 1 and _("attempt %d") % run.attempt)

    return [
        Column("slot", _("Scheduled for"), slot),
        Column("status", _("Outcome"), outcome),
        Column("took", _("Took"), lambda run: cells.between(run.started_at, run.finished_at)),
        Column("detail", _("Detail"), lambda run: cells.brief(run.error or wording(run.reason or ""))),
    ]


def worker_state(visit: Visit, worker: Worker) -> str:
    if worker.ended_at:
        return "lost" if worker.lost else "stopped"
    if worker.lease_until < visit.now:
        return "silent"
    if worker.polling_since is None:
        return "stopping"
    return "polling" if worker.is_polling(visit.now) and not worker.problem else "unhealthy"


def worker_columns(visit: Visit) -> list[Column]:
    def name(worker: Worker) -> str:
        return cells.stacked(cells.link(visit.url("worker_change", worker.pk), worker.pk), cells.brief(worker.problem))

    return [
        Column("name", _("Worker"), name),
        Column("status", _("State"), lambda worker: cells.badge(worker_state(visit, worker))),
        Column("when", _("Last poll"), lambda worker: cells.when(worker.polled_at, visit.now)),
        Column("started", _("Started"), lambda worker: cells.when(worker.started_at, visit.now)),
        Column("concurrency", _("Concurrency"), lambda worker: worker.concurrency),
    ]
