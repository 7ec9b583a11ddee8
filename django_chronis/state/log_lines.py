"""The line that the log gets for each report."""

import logging
from contextlib import suppress

from django_chronis.logs import written_together
from django_chronis.models import Run
from django_chronis.state.unit_of_work import News, Report
from django_chronis.statuses import FAILURES, RunStatus
from django_chronis.timing import describe_duration, format_utc

_LEVELS: dict[str, int] = {RunStatus.MISSED: logging.WARNING, **dict.fromkeys(FAILURES, logging.ERROR)}


def log_reports(to: logging.Logger, reports: list[Report]) -> None:
    with written_together():
        for report in reports:
            if to.isEnabledFor(level := _level(report)):
                with suppress(Exception):  # A site's handler may raise.
                    _log(to, level, _line(report))


def _log(to: logging.Logger, level: int, line: str) -> None:
    if isinstance(to, logging.Logger):  # `log` would search the stack for its caller, for every run.
        to.handle(to.makeRecord(to.name, level, __file__, 0, "%s", (line,), None))
    else:  # A LoggerAdapter.
        to.log(level, "%s", line)


def _level(report: Report) -> int:
    if report.run is None:
        return logging.ERROR
    return _LEVELS.get(report.run.status, logging.INFO) if report.news is News.ENDED else logging.WARNING


def _line(report: Report) -> str:
    schedule, run = report.schedule, report.run
    if run is None:
        return f"{schedule.job_id} is broken and set aside. {schedule.reason}"
    # A rule is named by its id alone: its title may be somebody's private reminder.
    plain = schedule.is_rule or schedule.function == schedule.job_id
    name = schedule.job_id if plain else f"{schedule.job_id} ({schedule.function})"
    return f"{name} {_what(report.news, run)} [{run.id}, due {format_utc(run.scheduled_for)}]"


def _what(news: News, run: Run) -> str:
    said = run.error or run.reason
    error = " ".join(said[:300].split()) if said else ""
    if news is News.WILL_RETRY and run.due_at:
        return f"failed attempt {run.attempt}, and tries again at {format_utc(run.due_at)}: {error}"
    if news is News.SLOW and run.slow_since and run.started_at:
        took = describe_duration(round((run.slow_since - run.started_at).total_seconds()))
        return f"is slow: it has run for {took}, and later slots are being skipped. If it hangs, give it a timeout"
    what = run.status.replace("_", " ") + (f" {run.slots} slots" if run.slots > 1 and not run.attempt else "")
    if run.started_at and run.finished_at:
        what += f" in {(run.finished_at - run.started_at).total_seconds():.3f} s"
    return f"{what}: {error}" if error else what
