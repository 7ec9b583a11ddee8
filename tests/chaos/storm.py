"""The chaos run: workers under a seeded stream of faults and operator edits."""

import random
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta
from importlib import import_module

from django.db import OperationalError, connection, transaction
from django.db.models import Sum
from django.utils import timezone

from django_chronis import InvalidJobStateError, InvalidScheduleError, scheduler
from django_chronis.models import Run, Schedule, Worker
from django_chronis.tasks import enqueue_many
from tests.chaos import jobs
from tests.chaos.faults import cut_connections
from tests.links import Proxy, UnreadLog
from tests.processes import wait_until

LEASE = 2
WORKERS = 3
LAST_FAULTS = 4  # No workflow starts during these, so that the calm need not wait for one.
SETTINGS = {
    "LEASE": LEASE,
    "SHUTDOWN_TIMEOUT": 1,
    "CONCURRENCY": 100,
    "QUEUES": {"narrow": {"CONCURRENCY": 3, "OWNER_CONCURRENCY": 2}, "rationed": {"RATE": "5/s"}},
    "ADAPTERS": {"journal": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}},
}
FAULTS = ["freeze", "kill", "cut", "terminate", "stall", "misbehave", "silence", "block_log", "backlog", "burst"]
PAUSED = ["narrow", "rationed", "q1", "*"]
# Options, arguments.
TASKS = [
    ({}, {}),
    ({}, {"seconds": 1}),
    ({"on_lost": "fail"}, {"seconds": 0.5}),
    ({"retry": 2, "retry_delay": 0.1}, {"failures": 1}),
    ({"queue_name": "narrow", "owner": "b"}, {"seconds": 0.2}),
    ({"queue_name": "rationed"}, {}),
    ({"queue_name": "q1", "lock": "account:1"}, {"seconds": 0.1}),
]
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
LIMITED = [
    *(({"queue": "narrow", "owner": owner}, "chaos", {"seconds": 0.4}) for owner in "aaaaabbbbc"),
    *(({"queue": "rationed"}, "chaos-async", {}) for _ in range(20)),
    *(
        ({"lock": f"account:{n % 2}", "priority": n, "queue": f"q{n % 3}"}, "chaos", {"seconds": 0.3})
        for n in range(10)
    ),
]
HANGS = ({}, "chaos", {"seconds": 6})
# Each is followed at once by the WITNESSES, which may well get its thread or its child.
MISBEHAVING = [
    *(({}, "leave_transaction", {"how": how}) for how in ("atomic", "autocommit", "begin")),
    ({}, "leave_state", {}),
    ({}, "raise_odd", {}),
    ({}, "fork", {}),
    ({"timeout": 20}, "leave_transaction", {"how": "begin"}),
    ({"timeout": 20}, "leave_state", {}),
    ({"timeout": 20}, "fork", {}),
    ({"timeout": 20}, "exit_process", {}),
]
EDITS = ["pause", "resume", "snooze", "run_now", "update", "pause_queue", "edit_task", *["one_shot", "task"] * 2]
WITNESSES = ["write_row", "read_state"]
# Few of these: each timeout costs a new process.
IN_CHILDREN = [({"timeout": 20}, "chaos", {"seconds": 0.2}), ({"timeout": 3}, "chaos", {"seconds": 60})]


class Storm:
    def __init__(self, site, folder, seed, schedules):
        scheduler.register_job_function("chaos", jobs.work)
        scheduler.register_job_function("chaos-async", jobs.work_async)
        self._site, self._random = site, random.Random(seed)
        self._for_workflows = random.Random(seed)  # Their timing must not change which faults a seed gives.
        self._env = {"TEST_CHAOS": "1", "DJANGO_SETTINGS_MODULE": "tests.chaos.settings"}
        self._tasks = import_module("tests.chaos.tasks")
        self._workflows = import_module("tests.chaos.workflows")
        self._proxy = None if connection.vendor == "sqlite" else Proxy(jobs_timeout=LEASE)
        if self._proxy:
            self._env["DATABASE_URL"] = self._proxy.url
        self._folder, self._logs, self._unread_until = folder, {}, defaultdict(float)
        self._over = threading.Event()
        self._reader = threading.Thread(target=self._read_logs, daemon=True)
        self._reader.start()
        self._workers = [self._start() for _ in range(WORKERS)]
        self._thaws = {}
        self.faults, self.edits = Counter(), Counter()
        self.snoozes = defaultdict(set)
        self.one_shots, self.tasks, self.workflows = [], [], []
        self._unsent = {}  # For each workflow, the numbers of the messages that it is still to be sent.
        self.pauses = []  # Each is a queue, and two times between which it was surely paused.
        wait_until(lambda: Worker.objects.count() == WORKERS)
        flavours = [*IN_CHILDREN, *LIMITED, HANGS] + [FLAVOURS[number % len(FLAVOURS)] for number in range(schedules)]
        with transaction.atomic():
            self.recurring = [self._job(scheduler.every(seconds=1), flavour) for flavour in flavours]
            self.recurring += [scheduler.every(seconds=1).emit({"n": n}) for n in range(schedules // 10)]

    def rage(self, slots, faults):
        self._start_workflows(6)
        wait_until(lambda: Run.objects.filter(status="succeeded").exists())
        order = iter(FAULTS)  # Each kind once, and then at random.
        while self.faults.total() < faults or self.slots() < slots:
            self._restart_the_dead()
            with suppress(OperationalError):  # A frozen worker may hold SQLite's lock.
                self._strike(next(order, None) or self._random.choice(FAULTS))
                for _ in range(9):
                    self._edit()
                self._send_messages()
                if self.faults.total() < faults - LAST_FAULTS or self.slots() < slots:
                    self._start_workflows(2)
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
            with suppress(OperationalError):
                self._send_messages()
            waiting = scheduler.query_jobs({"status": ["scheduled", "paused"]}, limit=1)
            return not waiting and not Run.objects.filter(finished_at=None).exists()

        with suppress(AssertionError):  # The checker will say what is left.
            wait_until(is_calm, seconds)
        for worker in self._workers:
            worker.stop()
        self._over.set()
        self._reader.join()
        for each in filter(None, [self._proxy, *self._logs.values()]):
            each.close()

    def slots(self):
        with suppress(OperationalError):
            return Run.objects.aggregate(all=Sum("slots"))["all"]
        return 0

    def _start(self):
        log = UnreadLog(self._folder / f"log-{len(self._logs)}")
        worker = self._site.start("run_scheduler", "--skip-checks", "-v0", env=self._env, stderr=log.path, **SETTINGS)
        self._logs[worker] = log
        return worker

    def _read_logs(self):
        while not self._over.wait(0.02):
            for worker, log in self._logs.copy().items():
                if time.monotonic() > self._unread_until[worker]:
                    log.drain()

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
        if not victims or (fault == "silence" and not self._proxy):
            fault = "cut"
        victim = victims and self._random.choice(victims)
        match fault:
            case "cut":
                cut_connections()
            case "silence":
                self._proxy.silence(times=2)
            case "block_log":
                self._unread_until[victim] = time.monotonic() + 2 * LEASE
                self._logs[victim].fill()
            case "backlog":
                behind = scheduler.every(seconds=1).config(start_at=timezone.now() - timedelta(seconds=100))
                self.recurring.append(self._job(behind, ({"if_missed": "run_all"}, "chaos", {})))
            case "burst":  # Enough quick ones to be reserved, and a kill among them.
                options = {"on_lost": self._random.choice(["retry", "fail"])}
                self.tasks += enqueue_many(self._tasks.chaos.using(**options).prepare() for _ in range(150))
                self._signal(victim, "kill")
            case "misbehave":
                self._misbehave()
            case _:
                self._signal(victim, fault)
        self.faults[fault] += 1

    def _misbehave(self):
        now = scheduler.once(when=timezone.now()).config(if_missed="run_once")
        for options, function, arguments in self._random.sample(MISBEHAVING, 4):
            self.one_shots.append(self._job(now, (options, function, arguments)))
            for witness in WITNESSES:
                named = {"name": f"row {len(self.one_shots)}"} if witness == "write_row" else {}
                self.one_shots.append(self._job(now, (options, witness, named)))

    def _signal(self, victim, fault):
        victim.send({"kill": signal.SIGKILL, "terminate": signal.SIGTERM}.get(fault, signal.SIGSTOP))
        if fault in ("freeze", "stall"):
            seconds = 3 * LEASE if fault == "freeze" else LEASE / 4
            self._thaws[victim] = threading.Timer(seconds, victim.send, [signal.SIGCONT])
            self._thaws[victim].start()

    def _edit(self):
        edit = self._random.choice(EDITS)
        job_id = self._random.choice(self.recurring).job_id
        soon = timezone.now() + timedelta(seconds=self._random.uniform(0.5, 3))
        with suppress(InvalidJobStateError, InvalidScheduleError):
            match edit:
                case "pause":
                    scheduler.pause_job(job_id, until=soon)
                case "resume":
                    for job_id in Schedule.objects.filter(status="paused").values_list("job_id", flat=True)[:1]:
                        scheduler.resume_job(job_id)
                case "snooze":
                    self.snoozes[job_id].add(soon)
                    scheduler.snooze_job(job_id, until=soon)
                case "run_now":
                    scheduler.run_now(job_id)
                case "update":
                    scheduler.update_job(job_id, priority=self._random.randrange(11), metadata={"at": str(soon)})
                case "one_shot":
                    self.one_shots.append(self._job(scheduler.once(when=soon), self._random.choice(FLAVOURS)))
                case "task":
                    options, arguments = self._random.choice(TASKS)
                    task = self._random.choice([self._tasks.chaos, self._tasks.chaos_async])
                    self.tasks.append(task.using(**options).enqueue(**arguments))
                case "edit_task":
                    for result in self.tasks[-1:]:
                        scheduler.update_job(result.id, priority=self._random.randrange(11))
                case "pause_queue":
                    self._pause_queue(self._random.choice(PAUSED), soon)
            self.edits[edit] += 1

    def _start_workflows(self, count):
        for _ in range(count):
            self.workflows.append(result := self._workflows.order.enqueue(self._for_workflows.choice([None, 2])))
            self._unsent[result.id] = list(range(self._workflows.MESSAGES))

    def _send_messages(self):
        """Some come before their wait and some after it, and each is sent twice under one key."""
        for job_id, numbers in list(self._unsent.items()):
            for number in numbers[: self._for_workflows.randrange(3)]:
                with suppress(InvalidJobStateError):  # The checker will say whether it may have ended.
                    for _ in range(2):
                        scheduler.send(job_id, "note", number, key=f"note {number}")
                numbers.remove(number)
            if not numbers:
                del self._unsent[job_id]

    def _pause_queue(self, queue, until):
        if not any(name == queue and end > timezone.now() for name, _, end in self.pauses):
            until = min(until, timezone.now() + timedelta(seconds=1)) if queue == "*" else until
            scheduler.pause_queue(queue, until=until)
            self.pauses.append((queue, timezone.now(), until))
