import json
import sqlite3
from contextlib import closing

import pytest

from django_chronis import JobStatus, RunStatus
from tests.compatibility.stores import FOLDER, as_far_as, go_on, read, recorded, restored, scheduler_on

pytestmark = [pytest.mark.once, pytest.mark.django_db]


@pytest.fixture
def stored(tmp_path):
    return restored("0.1.0", tmp_path), recorded("0.1.0")


def row_counts(path):
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%chronis%'")
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in tables.fetchall()}


def test_a_past_releases_store_migrates_and_reads_back_whole(stored):
    path, expected = stored
    before, scheduler = row_counts(path), scheduler_on(path)
    # Its snooze had recorded slots that were still to come. The next test sees them recorded once they have passed.
    expected["read"]["snoozed"] |= {"runs": [], "last_run_status": None}
    before["django_chronis_run"] -= 1
    jobs = list(expected["read"].values())
    assert as_far_as(jobs, list(read(scheduler).values())) == jobs
    assert 0 not in before.values()
    assert before.items() <= row_counts(path).items()
    assert [job.job_id for job in scheduler.query_jobs({"metadata.7": "seven"})] == ["every-option"]


def test_its_schedules_go_on_as_they_would_have(stored):
    path, expected = stored
    assert go_on(scheduler_on(path)) == expected["later"]


def test_the_stores_hold_every_kind_of_schedule_and_run():
    jobs = [job for path in FOLDER.glob("*.json") for job in json.loads(path.read_bytes())["read"].values()]
    assert {job["status"] for job in jobs} == set(JobStatus)
    assert {run["status"] for job in jobs for run in job["runs"]} == set(RunStatus)
    assert {job["trigger_type"] for job in jobs} == {"date", "interval", "cron", "random_daytime", "calendar", "rrule"}
