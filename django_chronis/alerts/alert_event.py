"""The `scheduler.alert` event. Its keys are a contract with adapters."""

import secrets
from datetime import datetime
from typing import Any

from django.urls import reverse

from django_chronis.events.envelope import ALERT
from django_chronis.models.alert import Problem
from django_chronis.timing import format_utc

_VERBS = {
    Problem.MISSED: ("missed a slot", "missed slots"),
    Problem.HOLIDAYS: ("is running out of known holidays", "are running out of known holidays"),
} | {each: (f"is {each}", f"are {each}") for each in (Problem.OVERDUE, Problem.SLOW, Problem.BROKEN)}


def alert_event(
    problem: Problem, count: int, names: list[dict[str, Any]], site_url: str, now: datetime
) -> dict[str, Any]:
    """`names` are the first few of the `count` schedules, as `named` made them."""
    jobs = [_job(each, site_url) for each in names]
    one, many = _VERBS.get(problem, (problem.value, problem.value))
    noun = "jobs" if all(each["function"] for each in jobs) else "schedules"
    return {
        "type": ALERT,
        "alert_id": f"alert_{secrets.token_hex(8)}",
        "problem": problem.value,
        "title": f"{label(jobs[0])} {one}" if count == 1 and jobs else f"{count:,} {noun} {many}",
        "raised_at": format_utc(now),
        "count": count,
        "jobs": jobs,
    }


def label(job: dict[str, Any]) -> str:
    is_plain = job["function"] in (None, job["job_id"])
    return str(job["job_id"]) if is_plain else f"{job['job_id']} ({job['function']})"


def _job(named: dict[str, Any], site_url: str) -> dict[str, Any]:
    return {
        "job_id": named["job_id"],
        "function": named["function"],
        "run_id": named["run_id"],
        "cause": named["cause"],
        "url": _admin_page(named, site_url),
    }


def _admin_page(named: dict[str, Any], site_url: str) -> str | None:
    try:
        model = "run" if isinstance(named["pk"], str) else "job" if named["function"] else "rule"
        path = reverse(f"admin:django_chronis_{model}_change", args=[named["pk"]])
    except Exception:  # There is no admin, or the site's URLs cannot be imported here. The alert must still go.
        return None
    return site_url.rstrip("/") + path
