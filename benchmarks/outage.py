"""What a worker's return from an outage costs, and what it does to a job that is due every second meanwhile."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connection

from benchmarks import databases
from benchmarks.processes import cpu_seconds, resident_mib

_LONGEST = 120
# Jobs, their options, and the minutes of the outage.
CASES = {
    "2,000 run_all jobs, 250 slots each": (2000, {"minutes": 1, "if_missed": "run_all"}, 250),
    "20,000 jobs on * * * * *, 12 hours": (20_000, {"cron": "* * * * *"}, 720),
    "One run_all job, 100 slots": (1, {"minutes": 1, "if_missed": "run_all"}, 100),
    "One run_all job, 1,000 slots": (1, {"minutes": 1, "if_missed": "run_all"}, 1000),
}


def measure(count: int, options: dict[str, object], minutes: int) -> str:
    from django_chronis import scheduler
    from django_chronis.db.row_access import Rows
    from django_chronis.models import Run, Schedule
    from django_chronis.schedules.definition import build

    call_command("flush", interactive=False)
    caller = scheduler.gateway.caller()
    began = datetime.now(UTC) - timedelta(minutes=minutes)
    Rows(caller.store).insert([build(caller, {"function": "nothing", **options}, began) for _ in range(count)])
    behind = Schedule.objects.filter(next_slot__lt=began + timedelta(minutes=2))
    timely = scheduler.every(seconds=1).run("nothing")
    with subprocess.Popen([sys.executable, "-m", "django", "run_scheduler"], stderr=subprocess.DEVNULL) as worker:
        try:
            while not Run.objects.exists():
                time.sleep(0.005)
            up, cpu, memory = datetime.now(UTC), cpu_seconds(worker.pid), 0.0
            deadline = time.monotonic() + _LONGEST
            while time.monotonic() < deadline and (behind.exists() or (count == 1 and _catching_up())):
                memory = max(memory, resident_mib(worker.pid))
                time.sleep(0.2 if count > 1 else 0.02)
            cpu, seconds = cpu_seconds(worker.pid) - cpu, (datetime.now(UTC) - up).total_seconds()
        finally:
            worker.terminate()
    runs = [run for run in scheduler.get_runs(timely.job_id, None) if run.scheduled_for >= up]
    late = max(((run.started_at - run.scheduled_for).total_seconds() for run in runs if run.started_at), default=0)
    lost = sum(run.slots for run in runs if run.status in ("skipped", "missed"))
    each = 1000 * cpu / (minutes if count == 1 else count)
    return f"{seconds:.1f} | {memory:.0f} | {each:.2f} | {late:.2f} | {lost}"


def _catching_up() -> bool:
    from django_chronis.models import Schedule

    return Schedule.objects.filter(open_runs__gt=1).exists()


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.outage", description=__doc__)
    parser.add_argument("--postgres", default="postgres://postgres@127.0.0.1/postgres", metavar="URL")
    server = parser.parse_args().postgres
    if not databases.is_local(server):
        parser.error("--postgres must be a URL on this machine, with no query.")
    with tempfile.TemporaryDirectory() as folder, databases.fresh("postgres", server, Path(folder)) as database:
        os.environ.update(DATABASE_URL=database.url, DJANGO_SETTINGS_MODULE="benchmarks.site.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        print("| Case | Seconds | MiB | CPU ms a job or run | Worst lateness of the timely job, s | Slots it lost |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, case in CASES.items():
            print(f"| {name} | {measure(*case)} |", flush=True)
        connection.close()


if __name__ == "__main__":
    main()
