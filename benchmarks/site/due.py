"""Storing jobs that come due together, as a site would."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from benchmarks.order import Order
from django_chronis import scheduler
from django_chronis.api.builder import PreparedJob

ZONES = 100
# Each is due at the given local time and then not for 59 minutes, so that a job runs once in a measurement.
EXPRESSIONS = [
    "{minute} * * * *",
    "{minute} {hour} * * *",
    "{minute} {hour} * * {weekday}",
    "{minute} {hour} {day} * *",
    "{minute} {hour} {day} {month} *",
    *(f"{{minute}} {{hour}},{other} * * *" for other in range(0, 24, 3)),
    *(f"{{minute}} {{hour}} * * {{weekday}},{other}" for other in range(7)),
]


def store(order: Order) -> None:
    calls = order.calls()
    scheduler.create_many(
        _job(order, calls[number].function, number, due) for number, due in enumerate(order.choose_due_times())
    )


def _job(order: Order, function: str, number: int, due: datetime) -> PreparedJob:
    once = scheduler.once(when=due)
    match order.work:
        case "cron":
            return _cron_job(function, number, due)
        case "flood":
            return once.config(owner="other" if number == order.size - 1 else "flooder").prepare("nap", number)
        case "owners":
            return once.config(owner=f"user:{number}").prepare(function, number)
        case "timeouts":
            return once.config(timeout=60).prepare("job", number)
        case "async":
            return once.prepare("wait", number)
        case _:
            return once.prepare(function, number)


def _cron_job(function: str, number: int, due: datetime) -> PreparedJob:
    zone = _zones()[number % ZONES]
    local = due.astimezone(ZoneInfo(zone))
    expression = EXPRESSIONS[number // ZONES % len(EXPRESSIONS)].format(
        minute=local.minute, hour=local.hour, day=local.day, month=local.month, weekday=local.isoweekday() % 7
    )
    job = scheduler.cron(expression).config(timezone=zone).prepare(function, number)
    return replace(job, fields={**job.fields, "next_run_time": due})  # This saves waiting for a whole minute.


@cache
def _zones() -> list[str]:
    areas = ("Africa/", "America/", "Asia/", "Australia/", "Europe/", "Pacific/")
    zones = sorted(zone for zone in available_timezones() if zone.startswith(areas))
    return [zones[number * len(zones) // ZONES] for number in range(ZONES)]
