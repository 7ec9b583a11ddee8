"""Stored databases of past releases. `python -m tests.compatibility.stores NAME` records one with today's code.

NAME.sql is a SQLite dump, and NAME.json what the public API read from it, with the runs of the two days after.
NAME.ndjson is its export, and NAME.imported.json the same readings of a site that has imported that.
The store of 0.1.0 stands alone, and `scheduler_on` opens it. Later ones are those of the site in `sites.py`.
"""

import dataclasses
import json
import logging
import sqlite3
import sys
import sysconfig
import tempfile
from contextlib import closing
from pathlib import Path

from django_chronis import DatabaseStorage, PollingScheduler, current_run
from django_chronis.testing import simulate
from tests.compatibility.sites import STORED_AT, in_site

FOLDER = Path(__file__).with_name("releases")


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


def restored(name, folder):
    path = folder / "store.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((FOLDER / f"{name}.sql").read_text(encoding="utf-8"))
    return path


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def as_far_as(expected, found):
    """`found` without the keys that were added after `expected` was recorded."""
    if isinstance(expected, dict) and expected.keys() & {"job_id", "run_id"}:
        return {key: as_far_as(value, found[key]) for key, value in expected.items()}
    if isinstance(expected, list) and len(expected) == len(found):
        return list(map(as_far_as, expected, found))
    return found


def record(name):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.sqlite3")
        task_ids = in_site(Path(folder, "site.sqlite3"), "fill", copy)
        with closing(sqlite3.connect(copy)) as database:
            dump = "\n".join(database.iterdump())
        for path in sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), Path.cwd():
            dump = dump.replace(f"{path}/", "")
        _write(f"{name}.sql", f"{dump}\n")
        _write(f"{name}.ndjson", in_site(copy, "export"))
        _write_json(f"{name}.json", in_site(copy, "read_and_go_on", task_ids) | {"task_ids": task_ids})
    record_import(name, task_ids)


def record_import(name, task_ids):
    with tempfile.TemporaryDirectory() as folder:
        found = in_site(Path(folder, "site.sqlite3"), "read_and_go_on", task_ids, FOLDER / f"{name}.ndjson")
    _write_json(f"{name}.imported.json", found | {"task_ids": task_ids})


def _write_json(name, value):
    _write(name, f"{json.dumps(value, indent=1, ensure_ascii=False)}\n")


def _write(name, text):
    with (FOLDER / name).open("x", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    record(sys.argv[1])
