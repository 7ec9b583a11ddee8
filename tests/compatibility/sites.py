"""The recorded site, as a program that uses only public names. `in_site` runs one of its steps in a new process."""

import dataclasses
import io
import json
import os
import socket
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing, redirect_stdout
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from unittest import mock
from uuid import UUID

import django
import time_machine
from django.core.management import call_command

from django_chronis import scheduler
from django_chronis.testing import simulate

STORED_AT = "2027-03-27T13:00:00Z"  # Europe's clocks change in the night that follows.
_ROOT = Path(__file__).resolve().parents[2]


def run_in_site(store, *arguments, **env):
    env = {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.compatibility.settings", "STORE": str(store), **env}
    return subprocess.run([sys.executable, "-m", *arguments], env=env, cwd=_ROOT, capture_output=True, text=True)


def in_site(store, step, *arguments):
    process = run_in_site(store, "tests.compatibility.sites", step, json.dumps(arguments, default=str))
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def _chronis(*arguments, stdin=b""):
    with redirect_stdout(io.StringIO()) as out, mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))):
        call_command("chronis", *arguments)
    return out.getvalue()


def _schedules():
    return [job for job in scheduler.query_jobs() if not job.name.startswith("Alert:") and job.job_id[:4] != "tsk_"]


def _job(job):
    fields = dataclasses.asdict(job) | {"args": repr(job.args), "kwargs": repr(job.kwargs)}
    del fields["description"]  # Its wording may improve.
    return fields | {"runs": [dataclasses.asdict(run) for run in scheduler.get_runs(job.job_id, None)]}


def _result(result_id):
    from tests.tasks.library import exceptions, task_backends

    try:
        result = task_backends["default"].get_result(result_id)
    except exceptions.TaskResultDoesNotExist:
        return None
    own = "id", "status", "args", "kwargs", "attempts", "enqueued_at", "started_at", "last_attempted_at", "finished_at"
    return {
        **{name: getattr(result, name) for name in own},
        **{name: getattr(result.task, name) for name in ("module_path", "queue_name", "priority", "run_after")},
        "errors": [each.exception_class_path for each in result.errors],
        "return_value": result.return_value if result.status == "SUCCESSFUL" else None,
    }


def read_and_go_on(task_ids, export=None):
    """What the site reads, after importing the file if there is one, and what it does in the next two days."""
    from tests.compatibility import shop

    with simulate(STORED_AT, only=() if export else None):
        if export:
            _chronis("import", stdin=Path(export).read_bytes())
        read = {job.job_id: _job(job) for job in _schedules()}
        results = {label: _result(each) for label, each in task_ids.items()}
        tasks = {label: _job(scheduler.get_job(each)) for label, each in task_ids.items()}
    # Only a real worker recovers the runs of a dead one.
    with time_machine.travel(datetime.fromisoformat(STORED_AT) + timedelta(minutes=1)), redirect_stdout(io.StringIO()):
        call_command("run_scheduler", "--once")
    with simulate(datetime.fromisoformat(STORED_AT) + timedelta(minutes=5)) as clock:
        clock.advance(days=1)
        calls_in_pause = sorted({call[0] for call in shop.calls})
        scheduler.resume_queue("closed")
        clock.advance(days=1)
    runs = {job.job_id: scheduler.get_runs(job.job_id, None) for job in _schedules()}
    ends = {label: _result(each) for label, each in task_ids.items()}
    later = {
        "runs": {key: [f"{run.scheduled_for} {run.status} {run.slots}" for run in own] for key, own in runs.items()},
        "results": {
            label: end and [end["status"], end["attempts"], end["errors"], end["return_value"]]
            for label, end in ends.items()
        },
        "calls": {label: [call[1:] for call in shop.calls if call[0] == label] for label, *_ in shop.calls},
        "called_in_pause": calls_in_pause,
    }
    alerts = [[page["alert_id"], page["problem"], [job["job_id"] for job in page["jobs"]]] for page in shop.pages]
    return {"alerts": alerts, "read": read, "results": results, "tasks": tasks, "later": later}


def fill(copy):
    """Give the site a past, and copy its database while tasks run. Returns the tasks' ids by label."""
    from tests.compatibility import shop

    ids = {}

    def enqueue(task, label, *args, **options):
        ids[label] = task.using(**options).enqueue(label, *args).id

    def take_copy():
        with closing(sqlite3.connect(os.environ["STORE"])) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)

    def be_down():
        raise ConnectionError("The pager is down.")

    shop.hooks["pager"] = be_down
    _chronis("claim-database", "--keep-running")
    with simulate("2027-03-27T08:00:00Z") as clock:
        _store_schedules()
        ids["succeeded"] = shop.send.enqueue("succeeded", [2.5, None], text="é").id
        enqueue(shop.bounce, "failed", retry=1, retry_delay=5)
        enqueue(shop.bounce, "retried", 1, retry=1, retry_delay=5)
        enqueue(shop.send, "deferred", run_after=datetime(2027, 3, 28, 9, tzinfo=UTC), priority=10, timeout=30)
        enqueue(shop.send, "cancelled", run_after=datetime(2027, 3, 28, 9, tzinfo=UTC))
        scheduler.cancel_job(ids["cancelled"])
        clock.advance(hours=4, minutes=30)

        enqueue(shop.bounce, "retry-waiting", 1, retry=2, retry_delay=3000)
        enqueue(shop.crawl, "put-off")
        _named("job-put-off").once().run("resume", "job-put-off")
        _named("job-retry-waiting", retry=1, retry_delay=3000).once().run("fail", times=1)
        for number in 1, 2:
            _named(f"rated-{number}", queue="vendor").once().run("work")
            clock.advance(seconds=1)
        enqueue(shop.send, "rated", queue_name="vendor")
        scheduler.pause_queue("closed")
        scheduler.pause_queue("night", until="2027-03-28T03:00:00Z")
        enqueue(shop.send, "in-paused-queue", queue_name="closed")
        _named("one-shot-in-paused-queue", queue="closed", if_missed="run_once").once().run("work")
        scheduler.pause_job("backfilled", until="2027-03-27T15:00:00Z")
        scheduler.backfill("backfilled", "2027-03-20", "2027-03-24")
        clock.advance(minutes=29, seconds=53)
        _named("untold").once().run("fail")
        clock.advance(seconds=5)

        def another_worker():
            with simulate(clock.now) as other:
                other.advance()

        def while_the_first_runs():
            enqueue(shop.send, "running-with-no-retry")
            another_worker()

        def while_both_run():
            enqueue(shop.send, "locked", lock="account:7")
            _named("job-locked", lock="account:7").once().run("work")
            another_worker()
            enqueue(shop.send, "waiting", {"order": 7})
            scheduler.run_now("calendar")
            take_copy()

        shop.hooks.update({"running": while_the_first_runs, "running-with-no-retry": while_both_run})
        enqueue(shop.send, "running", lock="account:7", retry=1, retry_delay=600)
        clock.advance()
    return ids


def _named(job_id, **options):
    return scheduler.config(job_id=job_id, **options)


def _store_schedules():
    typed = UUID(int=7), Decimal("1.10"), [date(2027, 3, 1)], time(9, 30), timedelta(hours=1)
    options = {"slow_after": "45m", "lock": "ledger", "metadata": {"7": "seven"}, "owner": "user:7"}
    _named("typed", **options).every(hours=4).run("work", *typed, at=datetime(2027, 3, 1, 9, tzinfo=UTC))
    _named("calendar", timezone="Europe/Berlin").every(days=1, at="02:30").run("work")
    _named("fortnightly").every(weeks=2, on="sun", at="09:00").run("work")
    _named("business-day", exclude=["fri", "sat"]).every(months=1, business_day=-3, at="09:00").run("work")
    _named("rrule", timezone="Europe/Berlin").rrule("FREQ=HOURLY;INTERVAL=9;COUNT=4").run("work")
    _named("excluding", exclude=["sun", "12:00-13:00"]).cron("0 */6 * * *").run("work")
    _named("shifted", exclude=["2027-03-28"], if_excluded="after").cron("0 7 28 * *").run("work")
    _named("weekday-step").cron("0 9 * * fri/2").run("work")
    _named("question-mark").cron("0 9 ? * 2").run("work")
    _named("backfilled").cron("0 9 * * *").run("work")
    _named("in-paused-queue-job", queue="closed").cron("30 */8 * * *").run("work")
    _named("in-night-queue", queue="night").cron("30 */8 * * *").run("work")
    _named("failing").cron("0 10 * * *").run("fail")
    _named("rule").every(days=1, at="18:00").emit({"text": "Stand-up"}, title="Stand-up")
    for job_id in "skipping", "snoozed":
        _named(job_id).cron("0 */12 * * *").run("work")
    scheduler.skip_job("skipping", date(2027, 3, 28))
    scheduler.snooze_job("snoozed", until="2027-03-28T01:00:00Z")


def export():
    return _chronis("export")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    django.setup()
    call_command("migrate", verbosity=0)
    with mock.patch.object(socket, "gethostname", return_value="host"):
        print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2])), default=str))
