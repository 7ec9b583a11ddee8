"""The chaos run: workers under a seeded stream of faults and operator edits."""

import random
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import Sum
from django.utils import timezone

from django_chronis import InvalidJobStateError, InvalidScheduleError, scheduler
from django_chronis.models import Run, Worker
from tests.chaos import jobs
from tests.chaos.faults import cut_connections
from tests.processes import wait_until

LEASE = 2
WORKERS = 3
SETTINGS = {
    "LEASE": LEASE,
    "SHUTDOWN_TIMEOUT": 1,
    "CONCURRENCY": 100,
    "ADAPTERS": {"journal": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}},
}
FAULTS = ["freeze", "kill", "cut", "terminate", "stall"]
# Options, function, arguments.
FLAVOURS = [
    ({}, "chaos", {}),
    ({}, "chaos-async", {}),
    ({"if_missed": "run_all"}, "chaos", {}),
    ({"if_missed": "run_once", "overlap": "queue"}, "chaos-async", {"seconds": 0.3}),
    ({"misfire_threshold": 0.2, "jitter": 0.5}, "chaos", {}),
    ({"retry": 2, "retry_delay": 0.1}, "chaos", {"failures": 1}),
    ({"retry": 1, "retry_delay": 0, "overlap": "allow"}, "chaos-async", {"failures": 2}),
    ({}, "chaos", {"seconds": 1.5}),
    ({"retry": 1, "retry_delay": 0, "overlap": "queue"}, "chaos", {"seconds": 1.2}),
    ({"timeout": 0.3}, "chaos-async", {"seconds": 0.6}),
]
# Few of these: each timeout costs a new process.
IN_CHILDREN = [({"timeout": 20}, "chaos", {"seconds": 0.2}), ({"timeout": 3}, "chaos", {"seconds": 60})]


class Storm:
    def __init__(self, site, seed, schedules, sabotage=""):
        scheduler.register_job_function("chaos", jobs.work)
        scheduler.register_job_function("chaos-async", jobs.work_async)
        self._site, self._random = site, random.Random(seed)
        self._env = {"TEST_CHAOS": "1", "TEST_SABOTAGE": sabotage}
        self._workers = [self._start() for _ in range(WORKERS)]
        self._thaws = {}
        self.faults, self.edits = Counter(), Counter()
        self.snoozes = defaultdict(set)
        self.one_shots = []
        wait_until(lambda: Worker.objects.count() == WORKERS)
        flavours = IN_CHILDREN + [FLAVOURS[number % len(FLAVOURS)] for number in range(schedules)]
        with transaction.atomic():
            self.recurring = [self._job(scheduler.every(seconds=1), flavour) for flavour in flavours]
            self.recurring += [scheduler.every(seconds=1).emit({"n": n}) for n in range(schedules // 10)]

    def rage(self, slots, faults):
        wait_until(lambda: Run.objects.filter(status="succeeded").exists())
        order = iter(FAULTS)  # Each kind once, and then at random.
        while self.faults.total() < faults or self.slots() < slots:
            self._restart_the_dead()
            with suppress(OperationalError):  # A frozen worker may hold SQLite's lock.
                self._strike(next(order, None) or self._random.choice(FAULTS))
                for _ in range(6):
                    self._edit()
            time.sleep(self._random.uniform(0.3, 1))  # The pace of the faults, not a wait for anything.

    def calm(self, seconds=60):
        """End the recurring schedules, and give the workers so long to finish what is left."""
        for thaw in self._thaws.values():
            thaw.join()
        self.ended_at = timezone.now()
        for job in self.recurring:
            scheduler.cancel_job(job.job_id)

        def is_calm():
            self._restart_the_dead()
            waiting = scheduler.query_jobs({"status": "scheduled"}, limit=1)
            return not waiting and not Run.objects.filter(finished_at=None).exists()

        with suppress(AssertionError):  # The checker will say what is left.
            wait_until(is_calm, seconds)
        for worker in self._workers:
            worker.stop()

    def slots(self):
        with suppress(OperationalError):
            return Run.objects.aggregate(all=Sum("slots"))["all"]
        return 0

    def _start(self):
        return self._site.start("run_scheduler", "--skip-checks", "-v0", env=self._env, **SETTINGS)

    def _restart_the_dead(self):
        self._workers = [each if each.popen.poll() is None else self._start() for each in self._workers]

    def _job(self, builder, flavour):
        options, function, arguments = flavour
        return builder.config(on_failure="failed", **options).run(function, **arguments)

    def _strike(self, fault):
        busy = set(Run.objects.running().values_list("worker", flat=True))
        pids = {int(worker.split(":")[-2]) for worker in busy}
        awake = [each for each in self._workers if not (each in self._thaws and self._thaws[each].is_alive())]
        victims = [each for each in awake if each.pid in pids] or awake
        if fault == "cut" or not victims:
            cut_connections()
            self.faults["cut"] += 1
            return
        victim = self._random.choice(victims)
        victim.send({"kill": signal.SIGKILL, "terminate": signal.SIGTERM}.get(fault, signal.SIGSTOP))
        if fault in ("freeze", "stall"):
            seconds = 3 * LEASE if fault == "freeze" else LEASE / 4
            self._thaws[victim] = threading.Timer(seconds, victim.send, [signal.SIGCONT])
            self._thaws[victim].start()
        self.faults[fault] += 1

    def _edit(self):
        edit = self._random.choice(["pause", "resume", "snooze", "run_now", "update", "one_shot", "one_shot"])
        job_id = self._random.choice(self.recurring).job_id
        soon = timezone.now() + timedelta(seconds=self._random.uniform(0.5, 3))
        with suppress(InvalidJobStateError, InvalidScheduleError):
            match edit:
                case "pause":
                    scheduler.pause_job(job_id, until=soon)
                case "resume":
                    for job in scheduler.query_jobs({"status": "paused"}, limit=1):
                        scheduler.resume_job(job.job_id)
                case "snooze":
                    self.snoozes[job_id].add(soon)
                    scheduler.snooze_job(job_id, until=soon)
                case "run_now":
                    scheduler.run_now(job_id)
                case "update":
                    scheduler.update_job(job_id, priority=self._random.randrange(11), metadata={"at": str(soon)})
                case "one_shot":
                    self.one_shots.append(self._job(scheduler.once(when=soon), self._random.choice(FLAVOURS)))
            self.edits[edit] += 1
