"""The line that the log gets for each report."""

import logging
import operator
from contextlib import suppress
from functools import lru_cache

from django_chronis.logs import RUN_LINE, line_writer
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.runs.unit_of_work import News, Report
from django_chronis.statuses import FAILURES, Origin, RunStatus
from django_chronis.timing import describe_duration, format_utc, holidays_notice

_LEVELS: dict[str, int] = {RunStatus.MISSED: logging.WARNING, **dict.fromkeys(FAILURES, logging.ERROR)}
_HAPPENED = {News.WILL_RETRY: "failed attempt", News.SLOW: "is slow", News.PUT_OFF: "was put off", News.WAITS: "waits"}
_format_slot = lru_cache(maxsize=64)(format_utc)  # The runs of a batch mostly share it.


def log_reports(to: logging.Logger, reports: list[Report]) -> None:
    wanted = [(level, report) for report in reports if to.isEnabledFor(level := _level(report))]
    if wanted and (write := line_writer(to)):
        write([(level, operator.mod(*_message(report))) for level, report in wanted])
        return
    for level, report in wanted:
        with suppress(Exception):  # A site's handler may raise.
            _log(to, level, report)


def _log(to: logging.Logger, level: int, report: Report) -> None:
    definition, run, error = report.definition, report.run, report.exception
    extra = {
        "job_id": definition.job_id,
        "function": definition.function,
        "run_id": run and run.id,
        "attempt": run and run.attempt,
    }
    template, args = _message(report)
    exc_info = None if error is None else (type(error), error, error.__traceback__)
    if not isinstance(to, logging.Logger):  # A LoggerAdapter.
        to.log(level, template, *args, exc_info=exc_info, extra=extra)
        return
    # Not `log`, which would search the stack for its caller, for every run.
    record = to.makeRecord(to.name, level, __file__, 0, template, args, exc_info, RUN_LINE, extra)
    if exc_info and run:
        record.exc_text = run.traceback or run.error  # Formatting it again would run the exception's own code.
    to.handle(record)


def _level(report: Report) -> int:
    if report.run is None:
        return logging.WARNING if report.news is News.HOLIDAYS else logging.ERROR
    if report.news in (News.PUT_OFF, News.WAITS):
        return logging.INFO
    return _LEVELS.get(report.run.status, logging.INFO) if report.news is News.ENDED else logging.WARNING


def _message(report: Report) -> tuple[str, tuple[object, ...]]:
    definition, run = report.definition, report.run
    if run is None:
        assert isinstance(definition, Schedule)
        if report.news is News.HOLIDAYS:
            notice = holidays_notice(definition.stored_trigger())
            return "%s is running out of known holidays. %s", (definition.job_id, notice)
        return "%s is broken and set aside. %s", (definition.job_id, definition.reason)
    # A rule is named by its id alone: its title may be somebody's private reminder.
    work = definition.function or (definition.target if definition.is_alert else None)
    is_named = definition.job_id not in (work, run.id)
    name = f"{definition.job_id} ({work})" if work and is_named else work or definition.job_id
    # Error trackers group records by their template, so each kind of ending has its own.
    ended = run.status.replace("_", " ") if report.news is News.ENDED else _HAPPENED[report.news]
    return f"%s {ended}%s [%s, due %s]", (
        name,
        _details(report.news, definition, run),
        run.id,
        _format_slot(run.scheduled_for),
    )


def _details(news: News, definition: Definition, run: Run) -> str:
    said = run.error or run.reason
    error = " ".join(said[:300].split()) if said else ""
    if news is News.WILL_RETRY and run.due_at:
        return f" {run.attempt}, and tries again at {format_utc(run.due_at)}: {error}"
    if news is News.SLOW and run.slow_since and run.started_at:
        took = describe_duration(round((run.slow_since - run.started_at).total_seconds()))
        why = "which is past its slow_after" if definition.slow_after else "and later slots are being skipped"
        return f": it has run for {took}, {why}. If it hangs, give it a timeout"
    if news is News.WAITS:
        return f": {run.reason}"
    if news is News.PUT_OFF and run.due_at:
        return f" until {format_utc(run.due_at)}"
    what = f" {run.slots} slots" if run.slots > 1 and not run.attempt else ""
    if run.origin is Origin.BACKFILL:
        what += " (backfill)"
    if run.started_at and run.finished_at:
        what += f" in {(run.finished_at - run.started_at).total_seconds():.3f} s"
    return f"{what}: {error}" if error else what
