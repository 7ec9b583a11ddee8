"""Runs of quick jobs are claimed ahead of the threads, and a crash loses none that had not been started."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.db import wake_ups
from django_chronis.models import Run, Schedule
from tests.history import statuses
from tests.processes import wait_until
from tests.queries import store_many

THREADS = 20


def burst_that_hangs(site, fault, **options):
    """A worker that takes a function for quick, and meets 150 runs of it that are not."""
    worker = site.worker(env={"TEST_SABOTAGE": fault}, **options)
    with transaction.atomic():
        store_many(150, function="wait", when=timezone.now(), if_missed="run_once")
    return worker


def each_started_once(journal):
    return set(Counter(entry["run_id"] for entry in journal("start")).values()) == {1}


def test_a_kill_loses_only_the_runs_that_had_a_thread(site, journal):
    worker = burst_that_hangs(
        site,
        "kill_with_a_reserve",
        LEASE=3,
    )
    assert worker.wait() == -9
    assert Run.objects.running().count() > THREADS

    journal.open("go")
    site.worker(LEASE=3)
    wait_until(lambda: Run.objects.filter(finished_at__isnull=False).count() == 150)
    assert Run.objects.filter(status="lost").count() == THREADS
    assert set(Run.objects.values_list("attempt", flat=True)) == {1}
    assert each_started_once(journal)


def test_runs_that_turn_out_to_be_slow_are_given_back_for_an_idle_worker(site, journal):
    burst_that_hangs(site, "taken_for_quick")
    wait_until(lambda: len(journal("start")) == THREADS and Run.objects.filter(status="pending").count() == 130)
    site.worker("--concurrency", "130")
    wait_until(lambda: len(journal("start")) == 150)
    assert each_started_once(journal)


def test_a_clean_stop_gives_back_what_was_reserved(site, journal):
    worker = burst_that_hangs(
        site,
        "keep_the_reserve",
        SHUTDOWN_TIMEOUT=0.5,
    )
    wait_until(lambda: len(journal("start")) == THREADS and Run.objects.running().count() == 150)
    assert worker.stop() == 0
    assert Counter(Run.objects.values_list("status", "attempt")) == {
        ("lost", 1): THREADS,
        ("pending", 0): 150 - THREADS,
    }


@pytest.mark.databases("postgresql")
def test_a_notice_wakes_a_worker_that_would_sleep_for_an_hour(site, settings):
    settings.CHRONIS = {"POLL_INTERVAL": 3600}
    site.worker(POLL_INTERVAL=3600)
    wait_until(is_listening)
    job = scheduler.once().run("note")
    wait_until(lambda: statuses(job) == ["succeeded"])
    scheduler.run_now(job.job_id)
    wait_until(lambda: statuses(job) == ["succeeded"] * 2)


@pytest.mark.databases("postgresql")
@pytest.mark.parametrize(("notify", "due_in", "sent"), [(True, 0, True), (False, 0, False), (True, 3600, False)])
def test_a_notice_is_sent_only_if_it_is_turned_on_and_something_is_due(
    transactional_db, settings, notify, due_in, sent
):
    settings.CHRONIS = {"NOTIFY": notify}
    wake_ups._sent_at.clear()
    with CaptureQueriesContext(connection) as queries:
        scheduler.once(timezone.now() + timedelta(seconds=due_in)).run("note")
    assert (queries[-1]["sql"] == "NOTIFY django_chronis") is sent


def is_listening():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN %%'")
        return cursor.fetchone()


def test_runs_that_were_given_back_are_not_lost_when_later_ones_start_and_the_worker_dies(site, journal):
    worker = burst_that_hangs(site, "give_back_unstored", LEASE=3)
    assert worker.wait() == -9
    journal.open("go")
    site.worker(LEASE=3)
    wait_until(lambda: Run.objects.filter(finished_at__isnull=False).count() == 150)
    assert Run.objects.filter(status="lost").count() == THREADS
    assert each_started_once(journal)


@pytest.mark.parametrize("erases", [False, True])
def test_no_reserved_run_starts_once_it_has_been_deleted(site, journal, erases):
    site.worker(env={"TEST_SABOTAGE": "taken_for_quick_always"})
    with transaction.atomic():
        store_many(60, function="wait", when=timezone.now(), owner="ada")
    wait_until(lambda: len(journal("start")) == THREADS)
    reserved = Run.objects.running().filter(ticket__isnull=False).values_list("schedule__job_id", flat=True)
    job_id = wait_until(reserved.first)
    assert scheduler.delete_owner("ada") if erases else scheduler.delete_job(job_id)
    journal.open("go")
    last = scheduler.once().config(priority=0).run("note")
    wait_until(lambda: statuses(last) == ["succeeded"] and not Schedule.objects.live().exists())
    assert len(journal("start")) == (THREADS if erases else 59)
