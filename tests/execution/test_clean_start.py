from datetime import UTC, datetime

import pytest
from django.db import connection

from django_chronis import scheduler
from tests.execution.places import ADAPTERS, PLACES, finished, run_in, start_worker
from tests.manual import DOCS, blocks
from tests.processes import wait_until

CLEAN = ["en-us", "UTC", None, None]


def sessions():
    with connection.cursor() as cursor:
        mysql = connection.vendor == "mysql"
        cursor.execute("SELECT id FROM information_schema.processlist" if mysql else "SELECT pid FROM pg_stat_activity")
        return {each for (each,) in cursor.fetchall()}


@pytest.mark.parametrize("place", PLACES)
def test_a_job_finds_no_language_zone_variable_or_connection_attribute_of_the_one_before(site, place):
    start_worker(site)
    assert run_in(place, "leave_state").status == "succeeded"
    assert run_in(place, "read_state").result == CLEAN


@pytest.mark.once
def test_an_adapter_finds_nothing_of_the_delivery_before(site, journal):
    start_worker(site, ADAPTERS=ADAPTERS)
    for call in "leave_state", "read_state":
        finished(scheduler.once(datetime.now(UTC)).emit(title="x", namespace="leaky", payload={"call": call}))
    assert journal("event")[-1]["result"] == CLEAN


@pytest.mark.parametrize("place", ["thread", "child"])
def test_a_persistent_connection_is_reused_until_a_job_changes_it(site, place):
    start_worker(site)
    first = run_in(place, "session_id").result
    run_in(place, "write_row")
    run_in(place, "fail")
    assert run_in(place, "session_id").result == first
    run_in(place, "leave_state")
    assert run_in(place, "session_id").result not in (first, None)


@pytest.mark.services
@pytest.mark.databases("postgresql")
@pytest.mark.parametrize("place", PLACES)
def test_under_django_tenants_a_job_starts_in_the_public_schema(site, place):
    start_worker(site, {"TEST_TENANTS": "1"})
    found = [run_in(place, "read_schema", schema).result for schema in (None, "acme", None, None)]
    assert [path for path, _ in found] == ["public", "acme, public", "public", "public"]
    if place in ("thread", "child"):
        assert found[2] == found[3]  # The same connection.


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_the_manuals_middleware_runs_a_job_in_its_tenants_schema(site, tmp_path):
    (tmp_path / "tenant.py").write_text(next(text for _, text in blocks("middleware.md")))
    path = f"{tmp_path}:{DOCS.parent}"
    start_worker(site, {"TEST_TENANTS": "1", "PYTHONPATH": path}, MIDDLEWARE=["tenant.InTenant"])
    for place in "thread", "child", "in_sync_thread":
        found = [run_in(place, "read_schema", metadata=each).result[0] for each in ({"tenant": "acme"}, {})]
        assert found == ["acme, public", "public"], place


@pytest.mark.databases("postgresql", "mysql")
@pytest.mark.parametrize("place", PLACES)
def test_an_idle_thread_or_child_closes_its_connection_after_conn_max_age(site, place):
    worker = start_worker(site, {"TEST_CONN_MAX_AGE": "1"})
    session = run_in(place, "session_id").result
    assert session is not None
    wait_until(lambda: session not in sessions(), 30)
    assert (run_in(place, "write_row").status, worker.stop()) == ("succeeded", 0)


@pytest.mark.databases("postgresql", "mysql")
def test_an_idle_adapter_closes_its_connection_after_conn_max_age(site, journal):
    start_worker(site, {"TEST_CONN_MAX_AGE": "1"}, ADAPTERS=ADAPTERS)
    finished(scheduler.once(datetime.now(UTC)).emit(title="x", namespace="leaky", payload={"call": "session_id"}))
    (delivered,) = journal("event")
    wait_until(lambda: delivered["result"] not in sessions(), 30)


@pytest.mark.databases("postgresql", "mysql")
def test_a_persistent_connection_that_was_cut_fails_no_job_that_does_not_use_it(site):
    start_worker(site)
    session = run_in("thread", "session_id").result
    with connection.cursor() as cursor:
        cursor.execute("KILL %s" if connection.vendor == "mysql" else "SELECT pg_terminate_backend(%s)", [session])
    wait_until(lambda: session not in sessions())
    assert run_in("thread", "note").status == "succeeded"
