"""A site's database, and the files that `export` wrote, as past releases left them."""

from types import SimpleNamespace

import pytest

from tests.compatibility.sites import in_site, run_in_site
from tests.compatibility.stores import FOLDER, as_far_as, recorded, restored

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

SITES = ["0.2.0"]
EXPORTS = sorted(path.stem for path in FOLDER.glob("*.ndjson"))
UNSURE = "running-with-no-retry"  # Whether a lost task runs again is up to the release that finds it.
OF_A_TASK = "job_id", "function", "args", "kwargs", "queue", "priority", "lock", "max_retries", "timeout_seconds"


@pytest.fixture(scope="module", params=SITES)
def upgraded(request, tmp_path_factory):
    expected = recorded(request.param)
    found = in_site(restored(request.param, tmp_path_factory.mktemp("site")), "read_and_go_on", expected["task_ids"])
    return SimpleNamespace(name=request.param, expected=expected, found=found)


def assert_reads_the_same(expected, found):
    assert list(found["read"]) == list(expected["read"])
    for job_id, job in expected["read"].items():
        assert as_far_as(job, found["read"][job_id]) == job
    assert found["results"] == expected["results"]
    for label, task in expected["tasks"].items():
        now = found["tasks"][label]
        assert [now[name] for name in OF_A_TASK] == [task[name] for name in OF_A_TASK]
        if task["runs"]:  # A task that waits may have been given its run since.
            assert as_far_as(task["runs"], now["runs"]) == task["runs"]


def sure(later):
    """Less what a release may change: the fate of one task, and the modules of the scheduler's own errors."""
    results = {
        label: end and [*end[:2], [path.rpartition(".")[2] for path in end[2]], end[3]]
        for label, end in later["results"].items()
        if label != UNSURE
    }
    calls = {label: each for label, each in later["calls"].items() if label != UNSURE}
    return {**later, "results": results, "calls": calls, "called_in_pause": set(later["called_in_pause"]) - {UNSURE}}


def test_a_sites_schedules_tasks_and_results_read_back_whole(upgraded):
    assert_reads_the_same(upgraded.expected, upgraded.found)


def test_its_work_goes_on_as_it_would_have(upgraded):
    assert sure(upgraded.found["later"]) == sure(upgraded.expected["later"])
    assert upgraded.found["later"]["results"][UNSURE][0] in ("SUCCESSFUL", "FAILED")


def test_its_undelivered_alerts_and_untold_problems_arrive_once(upgraded):
    dump, found = (FOLDER / f"{upgraded.name}.sql").read_text(encoding="utf-8"), upgraded.found["alerts"]
    undelivered = [alert for alert in upgraded.expected["alerts"] if alert[0] in dump]
    assert [found.count(alert) for alert in undelivered] == [1, 1, 1]
    assert sum(problem == "failed" and "untold" in jobs for _, problem, jobs in found) == 1


@pytest.mark.parametrize("name", SITES)
def test_its_database_still_belongs_to_its_environment(name, tmp_path):
    store = restored(name, tmp_path)
    assert run_in_site(store, "django", "migrate").returncode == 0
    worker = run_in_site(store, "django", "run_scheduler", "--once", ENVIRONMENT="staging")
    assert worker.returncode != 0
    assert "'production'" in worker.stderr


@pytest.mark.parametrize("name", EXPORTS)
def test_a_past_releases_export_imports_whole_and_goes_on(name, tmp_path):
    expected = recorded(f"{name}.imported")
    found = in_site(tmp_path / "site.sqlite3", "read_and_go_on", expected["task_ids"], FOLDER / f"{name}.ndjson")
    assert_reads_the_same(expected, found)
    assert sure(found["later"]) == sure(expected["later"])


@pytest.mark.parametrize("name", SITES)
def test_a_site_that_imports_todays_export_does_all_that_the_original_would(name, tmp_path):
    original, export = recorded(name), tmp_path / "export.ndjson"
    export.write_text(in_site(restored(name, tmp_path), "export"))
    found = in_site(tmp_path / "new.sqlite3", "read_and_go_on", original["task_ids"], export)
    expected, later = sure(original["later"]), sure(found["later"])
    assert (later["calls"], later["called_in_pause"]) == (expected["calls"], expected["called_in_pause"])
    for label, result in original["results"].items():
        if not result["finished_at"]:
            assert (found["results"][label], later["results"].get(label)) == (result, expected["results"].get(label))
    for job_id, job in original["read"].items():
        ended = sum(run["finished_at"] is not None for run in job["runs"])
        assert later["runs"][job_id] == expected["runs"][job_id][: -ended or None]
    undelivered = [alert for alert in original["alerts"] if alert[0] in export.read_text()]
    assert [found["alerts"].count(alert) for alert in undelivered] == [1, 1, 1]
