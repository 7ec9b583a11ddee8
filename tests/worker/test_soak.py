"""SOAK_RUNS makes this as long as you like."""

import os
import subprocess

import pytest
from django.db import connection

from django_chronis import scheduler
from django_chronis.db.row_access import Rows
from django_chronis.models import Run
from django_chronis.schedules.definition import build
from tests.processes import wait_until

RUNS = int(os.environ.get("SOAK_RUNS", 4000))
ROUNDS = 10


def footprint(pid):
    kibibytes = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=True).stdout
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
        return int(kibibytes) // 1024, cursor.fetchone()[0]


@pytest.mark.databases("postgresql")
@pytest.mark.timeout(180 + RUNS // 50)
def test_memory_and_connections_stay_flat_under_debug_and_failures(site):
    worker = site.worker("-v0", env={"DEBUG": "1"}, ON_FAILURE="tests.site.jobs.failed")
    caller = scheduler.gateway.caller()
    # Big enough that keeping a run, or the text of a query, would show even in a short soak.
    text = {"kwargs": {"message": "x" * 4000}}
    kinds = [{"function": "fail", "max_retries": 1, "retry_delay_seconds": 0, **text}, {"function": "fail", **text}]
    kinds += [{"function": "note", **text}, {"function": "anote", **text}] * 4 + [{"function": "query"}]
    samples = []
    for done in range(RUNS // ROUNDS, RUNS + 1, RUNS // ROUNDS):
        now = caller.store.now()
        rows = [build(caller, {**kinds[n % len(kinds)], "when": now}, now) for n in range(RUNS // ROUNDS)]
        caller.store.atomically(lambda rows=rows: Rows(caller.store).insert(rows))
        live = caller.store.schedules.filter(status__in=["scheduled", "running"])
        wait_until(lambda live=live: not live.exists(), 60 + RUNS / 500)
        assert Run.objects.count() == done
        samples.append(footprint(worker.pid))
    memory, connections = zip(*samples, strict=True)
    print(f"\nSOAK {RUNS} runs; MiB {memory}; connections {connections}")
    assert max(memory[-3:]) - max(memory[:4]) <= 8
    wait_until(lambda: footprint(worker.pid)[1] <= 8)  # The worker's seven and this one.
