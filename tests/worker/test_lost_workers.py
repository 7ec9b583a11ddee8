import signal
import time
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import transaction
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import Attempt, Worker
from tests.history import runs, statuses
from tests.processes import freeze, is_alive, wait_until


def now(**options):
    return scheduler.once(when=timezone.now()).config(**options)


def test_a_healthy_job_five_leases_long_runs_once(site, journal):
    site.worker(LEASE=2), site.worker(LEASE=2)
    job = now(retry=3, retry_delay=0).run("wait", seconds=10)
    wait_until(lambda: statuses(job) == ["succeeded"])
    assert (len(journal("start")), runs(job)[0].attempt) == (1, 1)


def test_a_killed_workers_runs_are_lost_and_run_again_only_with_a_retry(site, journal):
    doomed = site.worker(LEASE=2)
    plain, retried = now(on_failure="failed").run("wait"), now(retry=1, retry_delay=0).run("wait")
    child = now(isolate=True).run("hang")
    wait_until(lambda: len(journal("start")) == 3)
    doomed.send(signal.SIGKILL)
    (started,) = journal("start", job_id=child.job_id)
    wait_until(lambda: not is_alive(started["pid"]) and not is_alive(started["helper"]))
    journal.open("go")

    site.worker(LEASE=2)
    wait_until(lambda: statuses(retried) == ["succeeded"] and journal("on_failure"))
    assert (statuses(plain), statuses(child)) == (["lost"], ["lost"])
    assert len(journal("start", job_id=plain.job_id)) == 1
    assert {entry["run_id"] for entry in journal("start", job_id=retried.job_id)} == {runs(retried)[0].run_id}
    assert list(Attempt.objects.values_list("number", "status")) == [(1, "lost")]
    wait_until(lambda: Worker.objects.get(pid=doomed.pid).lost)


def test_a_thawed_workers_results_are_ignored_and_it_carries_on(site, journal):
    frozen = site.worker(LEASE=2)
    plain, retried = now(on_success="succeeded").run("wait"), now(retry=1, retry_delay=0).run("wait")
    wait_until(lambda: len(journal("start")) == 2)
    freeze(frozen)
    journal.open("go")
    other = site.worker(LEASE=2)
    wait_until(lambda: statuses(plain) == ["lost"] and statuses(retried) == ["succeeded"])
    before = runs(plain), runs(retried)
    assert other.stop() == 0

    frozen.send(signal.SIGCONT)
    wait_until(lambda: frozen.stderr.count("is ignored") == 2)
    assert (runs(plain), runs(retried), runs(retried)[0].result) == (*before, journal("start")[2]["pid"])
    assert journal("on_success") == []
    later = now().run("note")
    wait_until(lambda: statuses(later) == ["succeeded"])


def test_a_frozen_workers_child_is_stopped_before_the_job_starts_again(site, journal):
    frozen = site.worker(LEASE=2)
    now(isolate=True, retry=1, retry_delay=0).run("wait")
    (first,) = wait_until(lambda: journal("start"))
    freeze(frozen)
    site.worker(LEASE=2)
    wait_until(lambda: journal("start", attempt=2))
    assert not is_alive(first["pid"])


def test_a_break_in_polling_is_downtime_not_a_backlog(site):
    worker = site.worker(LEASE=1)
    freeze(worker)
    job = scheduler.once(timedelta(seconds=1)).config(misfire_threshold=0.5, if_missed="skip").run("note")
    asleep_until = time.monotonic() + 2.5  # The slot is after the next renewal was due, until when it counts as up.
    wait_until(lambda: time.monotonic() > asleep_until)
    worker.send(signal.SIGCONT)
    assert wait_until(lambda: statuses(job)) == ["missed"]


@pytest.mark.databases("postgresql", "mysql")
def test_a_worker_frozen_inside_a_transaction_does_not_keep_its_locks(site, journal):
    job = now().run("note")
    frozen = site.worker(LEASE=2, env={"TEST_SABOTAGE": "freeze"})
    wait_until(lambda: "freezing" in frozen.stderr)
    other = site.worker(LEASE=2)
    wait_until(lambda: statuses(job) == ["succeeded"])
    frozen.send(signal.SIGCONT)
    wait_until(lambda: "works again" in frozen.stderr)
    assert [entry["pid"] for entry in journal("call")] == [other.pid]


@pytest.mark.databases("postgresql", "mysql")
def test_a_sites_long_transaction_on_one_schedule_holds_up_no_other(site, journal):
    site.worker()
    locked, free = now().run("wait"), now().run("wait")
    wait_until(lambda: len(journal("start")) == 2)
    with transaction.atomic():
        scheduler.update_job(locked.job_id, name="Renamed")
        journal.open("go")
        wait_until(lambda: statuses(free) == ["succeeded"])
        assert statuses(locked) == ["running"]
    wait_until(lambda: statuses(locked) == ["succeeded"])


@pytest.mark.services
@pytest.mark.databases("postgresql", "mysql")
@pytest.mark.parametrize("offset", ["+10m", "-10m"])
def test_a_host_with_a_wrong_clock_neither_fires_early_nor_loses_runs(site, journal, offset):
    site.worker("--queue", "right", LEASE=3)
    healthy = now(queue="right").run("wait")
    wait_until(lambda: journal("start"))
    early = scheduler.every(minutes=5).run("note")
    skew = {"LD_PRELOAD": libfaketime(), "FAKETIME": offset, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    skewed = site.worker("--queue", "default", LEASE=3, env=skew)
    own = now().run("await")
    tick = scheduler.every(seconds=1).config(max_runs=4, overlap="allow").run("note")  # Two can be due together.
    wait_until(lambda: statuses(tick) == ["succeeded"] * 4)
    assert abs(journal("call")[0]["at"] - time.time()) > 500  # The clock really was wrong.
    journal.open("go")
    wait_until(lambda: statuses(healthy) == statuses(own) == ["succeeded"])
    assert statuses(early) == []
    assert skewed.stop() == 0
    assert "Traceback" not in skewed.stderr


def libfaketime():
    return str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))


@pytest.mark.databases("postgresql", "mysql")
def test_a_locked_schedules_pending_run_holds_up_no_other(site, journal):
    site.worker("--concurrency", "1")
    now().run("wait")
    wait_until(lambda: journal("start"))
    locked, free = now().run("note"), now().run("note")
    wait_until(lambda: statuses(locked) == statuses(free) == ["pending"])
    with transaction.atomic():
        scheduler.update_job(locked.job_id, name="Renamed")
        journal.open("go")
        wait_until(lambda: statuses(free) == ["succeeded"])
    wait_until(lambda: statuses(locked) == ["succeeded"])
