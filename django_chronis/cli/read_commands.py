"""The commands that change nothing."""

from datetime import UTC, datetime

from django.db.models import F, Q, QuerySet

from django_chronis import operations
from django_chronis.cli import flags, shapes
from django_chronis.cli.output import Failure
from django_chronis.cli.session import Session
from django_chronis.models import Schedule
from django_chronis.statuses import JobStatus, Kind

_LISTED = [JobStatus.SCHEDULED.value, JobStatus.RUNNING.value, JobStatus.BROKEN.value]
_NEVER = datetime.max.replace(tzinfo=UTC)


def list_rules(session: Session) -> None:
    options, caller = session.options, session.caller
    # A rule that is asked for by its id is listed even if it has ended.
    chosen = {"job_id": options.ids} if options.ids else {} if options.all else {"status": _LISTED}
    found = operations.query(caller, {**flags.labels(options), **chosen})
    rules = [shapes.rule(each) for each in _soonest(found, options.limit)]
    snoozed = ["snoozed_until"] if any(each["snoozed_until"] for each in rules) else []
    session.console.show(rules, ("id", "status", *snoozed, "next_fire_at", "title", "description"))


def _soonest(found: QuerySet[Schedule], limit: int | None) -> list[Schedule]:
    ordered = found.order_by(F("next_slot").asc(nulls_last=True), "id")
    rules = operations.first(ordered, limit)
    if not any(each.skips for each in rules):
        return rules
    # The database orders by next slot, and a skip puts the next fire later than that.
    rules = [*operations.first(ordered.filter(windows_json=None), limit), *found.exclude(windows_json=None)]
    return sorted(rules, key=lambda each: (each.next_fire() or _NEVER, each.id))[:limit]


def show(session: Session) -> None:
    session.console.show(shapes.rule(operations.find(session.caller, session.options.id)))


def log(session: Session) -> None:
    options, caller = session.options, session.caller
    if options.id is not None:
        found = operations.runs_of(caller, operations.find(caller, options.id))
    elif caller.store.private and caller.store.dialect.single_writer:
        found = caller.store.runs.order_by("-created_at", "-id")  # The ids of an adopted log are random.
    else:
        found = caller.store.runs.order_by("-id")
    for name, value in flags.labels(options).items():
        found = found.filter(Q(**{f"schedule__{name}": value}) | (Q(owner=value) if name == "owner" else Q()))
    runs = operations.with_status(found, options.status).annotate(rule_id=F("schedule__job_id"))[: options.limit]
    entries = [shapes.log_entry(run, run.rule_id or run.id) for run in runs]
    for run, entry in zip(runs, entries, strict=True) if options.id is not None else ():
        if steps := operations.timeline(caller, run):
            entry["steps"] = list(map(shapes.step, steps))
    session.console.show(entries, ("id", "rule_id", "scheduled_for", "fired_at", "status", "error", "reason"))
    if session.console.tables and entries and "steps" in entries[0]:
        session.console.show(
            entries[0]["steps"], ("kind", "name", "status", "started_at", "tries", "error", "waits_for")
        )


def preview(session: Session) -> None:
    options, now = session.options, session.caller.store.now()
    if options.limit > 10_000:
        raise Failure(f"--limit is {options.limit}. Make it at most 10000.")
    slots = operations.preview(session.caller, flags.timing(options, now), options.limit, now)
    rows = [{"utc": shapes.time(slot), "local": f"{slot:%a %Y-%m-%d %H:%M:%S %Z}"} for slot in slots]
    session.console.show(rows if session.console.tables else [row["utc"] for row in rows], ("utc", "local"))


def why(session: Session) -> None:
    options = session.options
    told = operations.explain(session.caller, options.id, options.at)
    run_id = told.run.run_id if told.run else None
    session.console.show({"id": options.id, "code": told.code, "message": told.message, "run_id": run_id})


def status(session: Session) -> None:
    store = session.caller.store
    health = operations.health(store)
    workers = [
        {"id": each.id, "polled_at": shapes.time(each.polled_at), "problem": each.problem} for each in health.workers
    ]
    waiting = [
        {"function": each.function, "queue": each.queue, "since": shapes.time(each.since), "served": each.served}
        for each in health.waiting
    ]
    slow = [
        {"id": each.run_id, "rule_id": each.job_id, "started_at": shapes.time(each.started_at)}
        for each in health.slow_runs
    ]
    due = store.schedules.filter(kind=Kind.RULE.value, due_at__lte=health.now).count()
    head = {"healthy": health.healthy, "summary": health.summary, "now": shapes.time(health.now)}
    limits = session.caller.settings.queue_limits()
    queues = {
        "queues": [shapes.queue(each) for each in operations.queue_states(store, limits, health.now)],
        "blocked": [{"waiting": each.waiting, "why": each.why} for each in operations.lines(store, limits)],
    }
    session.console.show(
        {**head, "workers": workers, "waiting_jobs": waiting, "due_rules": due, "slow_runs": slow, **queues}
    )
    if not health.healthy:
        raise Failure("", 1)
