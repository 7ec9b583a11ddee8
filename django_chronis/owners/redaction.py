"""Schedules and runs as a caller may read them. An owner is not told who the operators are, nor what they noted."""

from dataclasses import replace

from django_chronis.infos import JobInfo, RunInfo
from django_chronis.models import Run, Schedule
from django_chronis.runs.caller import Caller
from django_chronis.statuses import JobStatus


def job_info(caller: Caller, schedule: Schedule) -> JobInfo:
    return replace(schedule.info(), reason=reason_for(caller, schedule))


def run_info(caller: Caller, run: Run, job_id: str) -> RunInfo:
    # An error is the site's own code speaking.
    return run.info(job_id) if caller.owner is None else replace(run.info(job_id), reason=None, error=None)


def reason_for(caller: Caller, schedule: Schedule) -> str | None:
    if caller.owner is None:
        return str(schedule.reason) if schedule.reason else None
    if schedule.status == JobStatus.BROKEN:
        return "It cannot be read. Give it a new timing."
    if schedule.shown_status != JobStatus.PAUSED:
        return None
    if schedule.is_held or not schedule.paused_by_owner:
        return "Paused by the site's operators."
    return str(schedule.reason) if schedule.reason else None
