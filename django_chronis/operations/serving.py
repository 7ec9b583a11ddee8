"""Why no live worker or consumer takes a schedule."""

from collections.abc import Sequence

from django_chronis.conf import Settings
from django_chronis.events.adapters import routes
from django_chronis.models import Schedule
from django_chronis.models.capabilities import Capabilities


def needs_a_consumer(settings: Settings, schedule: Schedule) -> bool:
    """Whether it is a rule that no worker would deliver, even if one were running."""
    if not schedule.is_rule or schedule.only_run:
        return False
    return not any(route.matches(schedule) for route in routes(settings.adapters))


def labels(rule: Schedule) -> str:
    """What it is routed by, as in "namespace 'sms', owner 'ada'"."""
    return ", ".join(f"{name} {value!r}" for name in ("namespace", "target", "owner") if (value := getattr(rule, name)))


def why_unserved(settings: Settings, schedule: Schedule, workers: Sequence[Capabilities]) -> str | None:
    if any(each.serves(schedule) for each in workers):
        return None
    if needs_a_consumer(settings, schedule):
        waits = "No live adapter or consumer takes this rule: it waits for run-due, daemon or collect_due_events"
        if named := labels(schedule):
            return f"{waits}, or for an adapter in CHRONIS['ADAPTERS'] that takes its {named}."
        return f"{waits}, or for run_scheduler to print it."
    if not any(each.runs_jobs for each in workers):
        lacking = "its adapter delivers nothing" if schedule.is_rule else f"nothing offers {schedule.function}"
        return f"No worker is running, so {lacking}. Start manage.py run_scheduler."
    if schedule.is_rule:
        return "No live worker has its adapter. Restart manage.py run_scheduler with the present settings."
    if not any(schedule.function in each.functions for each in workers):
        return f"No live worker has registered the function {schedule.function}.{_where_tasks_go(schedule)}"
    return f"No live worker with {schedule.function} serves the queue {schedule.queue!r}."


def _where_tasks_go(job: Schedule) -> str:
    if job.task_backend is None:
        return ""
    return (
        " Define the task in an installed app's tasks.py or jobs.py, or list its module in "
        f"TASKS[{job.task_backend!r}]['OPTIONS']['MODULES'], and restart the workers."
    )
