"""Compares what the jobs themselves wrote with the run log. Each check yields the faults that it finds."""

import json
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import accumulate, pairwise

from django.contrib.auth.models import Group
from django.db.models import Sum

from django_chronis.models import Attempt, Run, Schedule, Tally
from django_chronis.models.call import as_schedule
from django_chronis.statuses import FAILURES
from tests.chaos.storm import LEASE, SETTINGS

SECOND = timedelta(seconds=1)


def check(storm, journal):
    evidence = _Evidence(storm, journal())
    checks = [
        _slots,
        _starts,
        _outcomes,
        _overlaps,
        _limits,
        _tasks,
        _atomic_steps,
        _finished_steps,
        _messages,
        _parents,
        _pauses,
        _events,
        _neighbours,
        _totals,
        _leftovers,
    ]
    return [f"{each.__name__[1:]}: {fault}" for each in checks for fault in each(evidence)]


class _Evidence:
    def __init__(self, storm, entries):
        self.storm = storm
        self.entries = _grouped(entries, lambda entry: entry["what"])
        self.schedules = {each.id: each for each in Schedule.objects.all()}
        self.runs = {run.id: run for run in Run.objects.defer("traceback", "log")}
        self.runs_of = _grouped(self.runs.values(), lambda run: self.job(run).job_id)
        self.ends = {(entry["run_id"], entry["attempt"]): entry for entry in self.entries["end"]}
        self.kept = _grouped(Attempt.objects.values_list("run_id", "number", "status"), lambda row: row[0])

    def job(self, run):
        return self.schedules[run.schedule_id] if run.schedule_id else as_schedule(run)

    def status_of(self, run_id, attempt):
        kept = {number: status for _, number, status in self.kept[run_id]}
        return kept.get(attempt) or self.runs[run_id].status


def _grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _slots(evidence):
    """The runs of a schedule cover its slots with no gap and none twice."""
    storm = evidence.storm
    for job in storm.recurring:
        expected = job.next_run_time
        for run in sorted(evidence.runs_of[job.job_id], key=lambda run: run.scheduled_for):
            if run.manual:
                continue
            snoozed = run.scheduled_for in storm.snoozes[job.job_id] and expected >= run.scheduled_for
            if run.scheduled_for != expected and not snoozed:
                yield f"{job.job_id} should have a run at {expected}, but {run.id} is at {run.scheduled_for}"
            expected = run.scheduled_for + run.slots * SECOND
        if expected < storm.ended_at:
            yield f"{job.job_id} has no run from {expected} on"
    for job in storm.one_shots:
        if (count := len(evidence.runs_of[job.job_id])) != 1:
            yield f"the one-shot {job.job_id} has {count} runs"


def _starts(evidence):
    """No attempt starts twice, or off the record, or more often than its retries allow."""
    starts = Counter((entry["run_id"], entry["attempt"]) for entry in evidence.entries["start"])
    for (run_id, attempt), count in starts.items():
        run = evidence.runs.get(run_id)
        if count > 1:
            yield f"attempt {attempt} of {run_id} started {count} times"
        if run is None or attempt > run.attempt:
            yield f"attempt {attempt} of {run_id} started, but the log does not have it"
        elif attempt > 1 + evidence.job(run).max_retries + _forgiven(evidence, run):
            yield f"{run_id} started more often than its retries allow"


def _forgiven(evidence, run):
    lost = sum(status == "lost" for _, _, status in evidence.kept[run.id])
    return lost if evidence.job(run).on_lost == "retry" else 0


def _outcomes(evidence):
    """A success is that of the last attempt, and what was once given up stays so."""
    for run in evidence.runs.values():
        end = evidence.ends.get((run.id, run.attempt))
        keeps_journal = "chaos" in (evidence.job(run).function or "")
        if (
            run.status == "succeeded"
            and keeps_journal
            and (not end or end["failed"] or json.loads(run.result_json) != run.attempt)
        ):
            yield f"{run.id} succeeded, but its attempt {run.attempt} did not"
        kept = sorted(number for _, number, _ in evidence.kept[run.id])
        if run.status != "cancelled" and kept != list(range(1, run.attempt)):
            yield f"{run.id} is {run.status} on attempt {run.attempt}, after the failed attempts {kept}"
        if run.status in ("missed", "skipped") and not run.reason:
            yield f"{run.id} does not say why it was {run.status}"
    for job_id, told in Counter(entry["job_id"] for entry in evidence.entries["on_failure"]).items():
        if told > (failed := sum(run.status in FAILURES for run in evidence.runs_of[job_id])):
            yield f"{job_id} had on_failure called {told} times for {failed} failed runs"


def _overlaps(evidence):
    """A frozen worker's thread cannot be stopped, so an attempt that was recorded lost is exempt."""
    allowed = {each.job_id for each in evidence.schedules.values() if each.overlap == "allow"}
    for job_id, starts in _grouped(evidence.entries["start"], lambda entry: entry["job_id"]).items():
        owned = [
            each
            for each in sorted(starts, key=lambda entry: entry["at"])
            if each["run_id"] in evidence.runs and evidence.status_of(each["run_id"], each["attempt"]) != "lost"
        ]
        for first, second in pairwise([] if job_id in allowed else owned):
            if evidence.ends.get((first["run_id"], first["attempt"]), first)["at"] > second["at"]:
                yield f"{first['run_id']} and {second['run_id']} of {job_id} ran together"


def _limits(evidence):
    """No more ran together, or started in a span, than a limit allows. As for overlap, a lost attempt is exempt."""
    queues, spans, starts = SETTINGS["QUEUES"], defaultdict(list), defaultdict(list)
    for start in evidence.entries["start"]:
        if (run := evidence.runs.get(start["run_id"])) is None:
            continue
        job, end = evidence.job(run), evidence.ends.get((run.id, start["attempt"]), start)
        limits = queues.get(job.queue, {})
        starts[job.queue].append(start["at"])
        for name, most in (
            (f"the lock {job.lock}", job.lock and 1),
            (f"the queue {job.queue}", limits.get("CONCURRENCY")),
            (f"the owner {job.owner} in {job.queue}", limits.get("OWNER_CONCURRENCY")),
        ):
            if most and end is not start and evidence.status_of(run.id, start["attempt"]) != "lost":
                spans[name, most] += [(start["at"], 1), (end["at"], -1)]
    for (name, most), steps in spans.items():
        if (peak := max(accumulate(step for _, step in sorted(steps)))) > most:
            yield f"{peak} ran together under {name}"
    for queue, limits in queues.items():
        times, each_second = sorted(starts[queue]), int(limits.get("RATE", "0/s").removesuffix("/s"))
        # A rate counts claims, and a worker that is frozen after one may call the job up to a lease later.
        for seconds in range(LEASE + 1, 30) if each_second else ():
            pairs = zip(times, times[each_second * seconds :], strict=False)
            if any(later - earlier < seconds - LEASE for earlier, later in pairs):
                yield f"more than {each_second * seconds} started within {seconds - LEASE} s in the queue {queue}"


def _tasks(evidence):
    """Each task that was accepted has succeeded, unless it was to run at most once or was in four crashes."""
    for result in (*evidence.storm.tasks, *evidence.storm.workflows):
        runs = evidence.runs_of[result.id]
        if len(runs) != 1:
            yield f"the task {result.id} has {len(runs)} runs"
        elif (run := runs[0]).status != "succeeded":
            may_be_lost = evidence.job(run).on_lost == "fail" or (run.crashes or 0) > 3
            if not (run.status == "lost" and may_be_lost):
                yield f"the task {result.id} is {run.status}"


def _step_of(entry):
    return entry["run_id"], entry["name"]


def _atomic_steps(evidence):
    """An atomic step that a workflow got past has one row, of the call whose value it got. No other has two."""
    names = Group.objects.filter(name__startswith="step/").values_list("name", flat=True)
    rows = _grouped((name.split("/") for name in names), lambda parts: (parts[1], parts[2]))
    got = {_step_of(each): each["value"] for each in evidence.entries["passed"] if each["atomic"]}
    for key in sorted(rows.keys() | got.keys()):
        if len(rows[key]) != 1:
            yield f"the step {key[1]} of {key[0]} has {len(rows[key])} rows"
        elif key in got and got[key] != rows[key][0][3]:
            yield f"the step {key[1]} of {key[0]} has the row of one call and the value of another"


def _finished_steps(evidence):
    """Once a workflow has got past a step, that keeps its value and is not called, unless by an earlier attempt."""
    calls = _grouped(evidence.entries["step"], _step_of)
    for (run_id, name), passes in _grouped(evidence.entries["passed"], _step_of).items():
        first = min(passes, key=lambda entry: entry["at"])
        if any(each["at"] > first["at"] and each["attempt"] >= first["attempt"] for each in calls[run_id, name]):
            yield f"the step {name} of {run_id} ran again"
        if (count := len({each["value"] for each in passes})) > 1:
            yield f"the step {name} of {run_id} gave {count} values"


def _messages(evidence):
    """They are numbered as they are sent, so in every pass each wait must get the number of its own position."""
    got = {(each["run_id"], each["position"], each["payload"]) for each in evidence.entries["received"]}
    for run_id, position, payload in sorted(got):
        if payload != position:
            yield f"wait {position} of {run_id} received message {payload}"


def _parents(evidence):
    """A parent goes on once, and after its children. As for overlap, a lost attempt is exempt."""
    went_on = _grouped(evidence.entries["went on"], lambda entry: entry["run_id"])
    children = _grouped(evidence.entries["child"], lambda entry: (entry["parent"], entry["position"]))
    for run in (run for result in evidence.storm.workflows for run in evidence.runs_of[result.id]):
        owned = [each for each in went_on[run.id] if evidence.status_of(run.id, each["attempt"]) != "lost"]
        if len(owned) != (run.status == "succeeded"):
            yield f"{run.id} went on {len(owned)} times"
        for entry in went_on[run.id]:
            for position, attempt in enumerate(entry["values"]):
                ends = children[run.id, position]
                if len({each["run_id"] for each in ends}) > 1:
                    yield f"{run.id} has more than one child at {position}"
                if attempt and not any(each["attempt"] == attempt and each["at"] < entry["at"] for each in ends):
                    yield f"{run.id} went on before its child {position} had ended"
    for run in evidence.runs.values():
        if run.parent and run.status not in ("succeeded", "cancelled") and (run.crashes or 0) <= 3:
            yield f"the child {run.id} is {run.status}"


def _pauses(evidence):
    """Nothing was claimed while its queue was paused, unless somebody asked for it."""
    for queue, start, end in evidence.storm.pauses:
        for run in evidence.runs.values():
            # A claim that is made ahead has the time of its slot, which is up to 50 ms later.
            inside = run.started_at and start + 0.1 * SECOND < run.started_at < end - 0.1 * SECOND
            if inside and not run.manual and queue in ("*", evidence.job(run).queue):
                yield f"{run.id} was claimed at {run.started_at}, while {queue} was paused"


def _events(evidence):
    delivered = {json.dumps(entry["event"]) for entry in evidence.entries["event"]}
    stored = {run.event_json: run for run in evidence.runs.values() if run.event_json}
    yield from (f"this event was delivered but not stored: {event}" for event in delivered - stored.keys())
    for event, run in stored.items():
        if run.status in ("emitted", "missed") and event not in delivered:
            yield f"{run.id} is {run.status}, but its event was not delivered"


def _neighbours(evidence):
    """What a job leaves behind reaches no other, and `succeeded` stands for work that was committed."""
    rows = set(Group.objects.values_list("name", flat=True))
    yield from (f"the row {name!r} of an open transaction was committed" for name in rows if name.startswith("lost"))
    for run in evidence.runs.values():
        job = evidence.job(run).info()
        if run.status == "failed" and "The job's process" in run.error and job.function != "exit_process":
            yield f"{run.id} failed with a child that it did not end: {run.error}"
        if run.status != "succeeded":
            continue
        result = run.info(job.job_id).result
        if job.function in ("leave_transaction", "raise_odd", "exit_process") or (
            job.function == "fork" and result != 3
        ):
            yield f"{run.id}, of {job.function}, succeeded with {result}"
        if job.function == "write_row" and job.kwargs["name"] not in rows:
            yield f"{run.id} succeeded, but its row was not committed"
        if job.function == "read_state" and result != ["en-us", "UTC", None, None]:
            yield f"{run.id} found {result}, which another job had left"


def _totals(evidence):
    totals = dict(Tally.objects.values_list("status").annotate(Sum("runs")))
    if totals != (logged := Counter(run.status for run in evidence.runs.values() if run.finished_at)):
        yield f"the totals are {totals}, but the log has {dict(logged)}"


def _leftovers(evidence):
    yield from (f"{run.id} is still {run.status}" for run in evidence.runs.values() if run.finished_at is None)
    for each in evidence.schedules.values():
        if each.open_runs or each.active_runs or not each.ended_at:
            yield f"{each.job_id} is {each.status}, with {each.open_runs} open and {each.active_runs} active runs"
