"""What a schedule's page says about it, above its form, and the pages of its changes."""

import json
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import (
    BULKY_IN_RUN,
    Column,
    last_failures,
    next_fire,
    option_facts,
    run_buttons,
    run_columns,
    schedule_status,
    table,
)
from django_chronis.admin.console.confirmations import CANCEL, PAUSE, RESUME, RUN_NOW, SNOOZE, UNSNOOZE
from django_chronis.admin.console.visit import Visit, kind_of
from django_chronis.admin.schedules.backfill_page import panel
from django_chronis.admin.schedules.changes import changes_table
from django_chronis.admin.schedules.month import month_of
from django_chronis.admin.schedules.skip_pages import panels
from django_chronis.db.row_access import Rows
from django_chronis.errors import SchedulerError
from django_chronis.models import Change, Run, Schedule
from django_chronis.models.queue import EVERYTHING
from django_chronis.models.run import BACKFILLED
from django_chronis.schedules.queue_pause import as_changes, pauses_of
from django_chronis.statuses import FAILURES, JobStatus, RunStatus

_LATEST = 10
_MOST_UNFINISHED = 50
_CHANGES_A_PAGE = 100


def overview(visit: Visit, schedule: Schedule) -> dict[str, Any]:
    runs, more_unfinished = _runs(visit, schedule)
    visit.load_reruns(runs)
    stored = list(visit.store.all(Change).filter(schedule_id=schedule.pk).order_by("-id")[:_LATEST])
    changes = _with_queue_pauses(visit, schedule, stored)[:_LATEST]
    buttons = Column("buttons", "", lambda run: run_buttons(visit, run, schedule))
    return {
        "badge": schedule_status(schedule),
        "pauses": _pauses(visit, schedule),
        "buttons": _buttons(visit, schedule),
        "facts": [(label, value) for label, value in _facts(visit, schedule) if value],
        "texts": [
            (label, cells.brief(cells.pretty_json(text), 20_000))
            for label, text in (
                (_("Arguments"), schedule.args_json),
                (_("Keyword arguments"), schedule.kwargs_json),
                (_("Types of the arguments"), json.dumps(schedule.argument_types)),
                (_("Payload"), schedule.payload_json),
                (_("Metadata"), schedule.metadata_json),
            )
            if text not in (None, "[]", "{}")
        ],
        **panels(visit, schedule),
        "backfill": panel(visit, schedule),
        "backfill_url": visit.may("operate", kind_of(schedule))
        and not (schedule.is_set_aside or schedule.is_one_shot)
        and visit.schedule_url(schedule, "backfill"),
        "month": month_of(visit, schedule),
        "why": _why(visit, schedule),
        "runs": table([*run_columns(visit, schedule), buttons], runs),
        "more_unfinished": more_unfinished,
        "runs_url": visit.may("view", "run") and visit.url("run_changelist", schedule=schedule.job_id),
        "changes": changes_table(visit, schedule, changes),
        "changes_url": visit.schedule_url(schedule, "history"),
    }


def _runs(visit: Visit, schedule: Schedule) -> tuple[list[Run], int]:
    """The latest, the unfinished and the last that failed, newest first; and how many unfinished ones do not fit."""
    unstarted = BACKFILLED & Q(status=RunStatus.PENDING, attempt=0)  # They would hide every run that says something.
    runs = operations.runs_of(visit.caller, schedule).exclude(unstarted).defer(*BULKY_IN_RUN)
    unfinished = runs.filter(sequence__gte=schedule.open_from, finished_at=None)
    first = list(unfinished.order_by("-status", "sequence")[:_MOST_UNFINISHED])  # Running comes before pending.
    shown = {run.pk: run for run in (*runs[:_LATEST], *first, *last_failures(visit, [schedule]).values())}
    if schedule.last_run_status in FAILURES:  # A backfill may have failed since.
        shown |= {run.pk: run for run in last_failures(visit, [schedule], live=True).values()}
    more = unfinished.exclude(id__in=shown).count() if len(first) == _MOST_UNFINISHED else 0
    return sorted(shown.values(), key=lambda run: -run.sequence), more


def _pauses(visit: Visit, schedule: Schedule) -> list[str]:
    """Each that holds it now, with who made it and their note."""

    def told(reason: str | None, until: datetime | None) -> str:
        ending = until and _("It resumes %s.") % cells.clock_time(until.astimezone(schedule.zone()))
        return f"{(reason or _('Paused')).rstrip('.')}. {ending or ''}".strip()

    if schedule.ended_at or schedule.is_set_aside:
        return []
    pauses = [told(schedule.reason, schedule.paused_until)] if schedule.paused_at else []
    if schedule.held:
        changes = visit.store.all(Change).filter(schedule_id=schedule.pk, action="pause_owner").order_by("-id")
        actor = changes.values_list("actor", flat=True).first()
        pauses.append(_("Its owner was paused by %s.") % actor if actor else _("Its owner is paused."))
    if schedule.queue_paused:
        of_queues = pauses_of(schedule, Rows(visit.store).queue_pauses(visit.now))
        for each in (each for each in of_queues if each.lasts(visit.now)):
            what = _("Everything is paused.") if each.queue == EVERYTHING else _("Its queue is paused.")
            pauses.append(f"{what} {told(each.reason, each.paused_until)}")
    return pauses


def history(visit: Visit, schedule: Schedule) -> dict[str, Any]:
    """One page of all of its changes."""
    changes = visit.store.all(Change).filter(schedule_id=schedule.pk).order_by("-id")
    before = visit.request.GET.get("before", "")
    if before.isdecimal() and len(before) < 19:
        changes = changes.filter(id__lt=int(before))
    rows = list(changes[: _CHANGES_A_PAGE + 1])
    shown = _with_queue_pauses(visit, schedule, rows[:_CHANGES_A_PAGE])
    since = rows[-2].at if len(rows) > _CHANGES_A_PAGE else schedule.created_at
    shown = [each for each in shown if each.pk or (each.at >= since and not (before and rows and each.at > rows[0].at))]
    return {
        "changes": changes_table(visit, schedule, shown),
        "older": f"?before={rows[-2].pk}" if len(rows) > _CHANGES_A_PAGE else None,
    }


def _with_queue_pauses(visit: Visit, schedule: Schedule, changes: list[Change]) -> list[Change]:
    """Newest first."""
    pauses = as_changes(schedule, Rows(visit.store).queue_pauses(schedule.created_at))
    return sorted([*reversed(pauses), *changes], key=lambda each: each.at, reverse=True) if pauses else changes


def _buttons(visit: Visit, schedule: Schedule) -> list[str]:
    """Those that its state allows. One that needs an answer or cannot be undone leads to a page first."""
    if not visit.may("operate", kind_of(schedule)):
        return []
    live, usable = schedule.ended_at is None, not schedule.is_set_aside
    offered = [
        (RUN_NOW, usable),
        (RESUME, live and (schedule.paused_at or schedule.status == JobStatus.BROKEN)),
        (PAUSE, live and usable and not schedule.paused_at),
        (SNOOZE, usable and (schedule.next_slot or schedule.is_one_shot)),
        (UNSNOOZE, usable and schedule.snoozed_until and schedule.snoozed_until > visit.now),
        (CANCEL, live),
    ]
    return [
        cells.button(visit.schedule_url(schedule, action.name), action.label)
        if action in (RUN_NOW, RESUME, UNSNOOZE)
        else cells.link(visit.schedule_url(schedule, action.name), f"{action.label}\N{HORIZONTAL ELLIPSIS}")
        for action, allowed in offered
        if allowed
    ]


def _facts(visit: Visit, schedule: Schedule) -> list[tuple[str, object]]:
    owner = schedule.owner and cells.link(visit.url("owner_change", schedule.owner), schedule.owner)
    end_at, most = schedule.local(schedule.end_at), schedule.max_runs
    return [
        (_("Timing"), schedule.description()),
        (_("Time zone"), schedule.timezone),
        (_("Next fire"), next_fire(visit, schedule)),
        (_("Not after"), end_at and cells.clock_time(end_at)),
        (_("Runs"), most and _("%(done)d of at most %(most)d") % {"done": schedule.slots_run, "most": most}),
        (_("Function"), cells.code(schedule.function)),
        (_("Declared in"), cells.code(schedule.declared_in)),
        *option_facts(schedule),
        (_("Failures in a row"), schedule.failures),
        (_("Owner"), owner),
        (_("Namespace"), schedule.namespace),
        (_("Target"), schedule.target),
        (_("Id"), cells.code(schedule.job_id)),
    ]


def _why(visit: Visit, schedule: Schedule) -> dict[str, Any]:
    at = visit.request.GET.get("at", "").strip()
    asked = {"at": at, "example": f"{schedule.local(visit.now):%Y-%m-%d} 03:00"}
    try:
        answer = operations.explain(visit.caller, schedule.job_id, at or None)
    except SchedulerError as error:
        return {**asked, "error": visit.wording(error)}
    run_url = answer.run and visit.may("view", "run") and visit.url("run_change", answer.run.run_id)
    return {**asked, "message": cells.brief(visit.wording(answer.message), 2000), "run_url": run_url}
