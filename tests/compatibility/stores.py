"""Stored databases of past releases. `python -m tests.compatibility.stores NAME` records one with today's code.

NAME.sql is a SQLite dump, and NAME.json what the public API read from it, with the runs of the two days after.
"""

import dataclasses
import json
import logging
import socket
import sqlite3
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path
from unittest import mock

from django_chronis import DatabaseStorage, PollingScheduler, current_run
from django_chronis.testing import simulate

FOLDER = Path(__file__).with_name("releases")
STORED_AT = "2027-03-27T13:00:00Z"  # Europe's clocks change in the night that follows.


def work(*args, **kwargs):
    logging.getLogger("shop").warning("Working.")
    return {"args": args, "kwargs": kwargs}


def fail(times=99):
    if current_run().attempt <= times:
        raise RuntimeError("It broke.")


def scheduler_on(path):
    scheduler = PollingScheduler(DatabaseStorage(url=path))
    scheduler.register_job_function("work", work)
    scheduler.register_job_function("fail", fail)
    scheduler.on(hour=12).config(job_id="declared", timezone="UTC")(work)
    return scheduler


def read(scheduler):
    jobs = {
        job.job_id: {**dataclasses.asdict(job), "runs": list(map(dataclasses.asdict, scheduler.get_runs(job.job_id)))}
        for job in scheduler.query_jobs()
    }
    for job in jobs.values():
        del job["description"]  # Its wording may improve.
    return json.loads(json.dumps(jobs, default=str))


def go_on(scheduler):
    """Each schedule's history after two more days."""
    with simulate(STORED_AT, scheduler=scheduler) as clock:
        clock.advance(days=2)
    return {
        job.job_id: [f"{run.scheduled_for} {run.status} {run.slots}" for run in scheduler.get_runs(job.job_id, None)]
        for job in scheduler.query_jobs()
    }


def _fill(scheduler):
    store, soon = scheduler._caller().store, "2027-03-27T09:00:00Z"
    from django_chronis import operations  # Only now is Django set up.

    def named(job_id, **options):
        return scheduler.config(job_id=job_id, **options)

    with simulate("2027-03-27T08:00:00Z", scheduler=scheduler) as clock:
        options = {"retry": 2, "retry_delay": 5, "timeout": 30, "priority": 9, "queue": "reports", "isolate": True}
        options |= {"if_missed": "run_all", "misfire_threshold": 5, "overlap": "queue", "pause_after_failures": 3}
        options |= {"start_at": soon, "end_at": "2028-01-01T00:00:00Z", "max_runs": 7, "name": "물 주기 🌱"}
        options |= {"metadata": {"tenant": 1, "7": "seven"}, "owner": "user:7", "on_success": "work"}
        named("every-option", **options).every(hours=3).run("work", 1, [2.5, None], text="é", flag=True)
        named("crontab", timezone="Europe/Berlin").cron("30 2 * * *").run("work")
        named("on-fields", timezone="Asia/Seoul").on(day="22-28", day_of_week="sun", hour=22).run("work")
        named("one-shot").once("2027-03-28T09:00:00Z").run("work")
        named("retried", retry=1).once(soon).run("fail", times=1)
        named("retry-waiting", retry=1, retry_delay=3000).once("2027-03-27T12:30:00Z").run("fail", times=1)
        named("missed").once("2027-03-27T11:30:00Z").run("work")
        for job_id in "completed", "timed_out", "lost", "handed_off", "running":
            named(job_id).once(soon).run("work")
        named("failed").once(soon).run("fail")
        for job_id in "paused", "snoozed", "cancelled", "broken":
            named(job_id).every(hours=6).run("work")
        named("held", owner="user:8").every(hours=6).run("work")
        named("interval-rule").every(hours=3.5).emit({"z": 1, "a": 2}, title="Sweep", namespace="bot", target="inbox")
        named("cron-rule").cron("0 9 * * *").emit({"text": "Stand-up"})
        named("random-rule", timezone="Europe/Berlin").random_daytime("08:00-22:00", (2, 3)).emit({})
        operations.create(scheduler._caller(owner="user:7"), {"job_id": "keyed", "key": "k", "when": "2027-04-01"})
        scheduler.pause_job("paused", until="2027-03-28T12:00:00Z")
        scheduler.snooze_job("snoozed", until="2027-03-28T01:00:00Z")
        scheduler.run_now("cancelled")
        scheduler.cancel_job("cancelled")
        scheduler.pause_owner("user:8")
        store.schedules.filter(job_id="broken").update(timezone="Mars/Olympus", due_at=clock.now)
        clock.advance(hours=3)
        clock.jump(hours=1)
        clock.advance(hours=1)

        # These outcomes take other processes to come about.
        for status in "timed_out", "lost", "handed_off":
            store.runs.filter(schedule__job_id=status).update(status=status, task_id="7" if "off" in status else None)
            store.schedules.filter(job_id=status).update(last_run_status=status)
        store.schedules.filter(job_id__in=["timed_out", "lost"]).update(status="failed")
        store.runs.filter(schedule__job_id="running").update(status="running", finished_at=None)
        store.schedules.filter(job_id="running").update(status="running", ended_at=None, open_runs=1, active_runs=1)
        worker = store.workers.get()
    worker.ended_at = worker.polled_at
    worker.save(force_insert=True)


def record(name):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(socket, "gethostname", return_value="host"):
        path = Path(folder, "store.sqlite3")
        scheduler = scheduler_on(path)
        _fill(scheduler)
        with closing(sqlite3.connect(path)) as database:
            dump = "\n".join(database.iterdump()).replace(f"{Path.cwd()}/", "")
        expected = {"read": read(scheduler), "later": go_on(scheduler)}
    FOLDER.mkdir(exist_ok=True)
    for suffix, text in (".sql", dump), (".json", json.dumps(expected, indent=1, ensure_ascii=False)):
        with (FOLDER / f"{name}{suffix}").open("x", encoding="utf-8") as file:
            file.write(f"{text}\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record(sys.argv[1])
