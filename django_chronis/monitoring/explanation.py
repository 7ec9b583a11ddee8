"""Why a schedule did or did not run. Times are told in its own zone."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q

from django_chronis.conf import Settings
from django_chronis.db.row_access import Rows
from django_chronis.events.adapters import load_adapters, routes
from django_chronis.infos import Explanation
from django_chronis.models import Change, QueuePause, Run, Schedule
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.models.run import BACKFILLED
from django_chronis.models.windows import SkipWindow
from django_chronis.models.workflow import run_of
from django_chronis.monitoring.queue_states import why_blocked, why_full
from django_chronis.runs.caller import Caller
from django_chronis.runs.places import holders
from django_chronis.schedules.backfill import unfinished_backfill
from django_chronis.schedules.definition import stored_trigger_if_readable
from django_chronis.schedules.queries import find, runs_of
from django_chronis.schedules.queue_pause import add_ended_pauses, pauses_of
from django_chronis.schedules.snooze import find_snooze
from django_chronis.schedules.spans import due_spans, first_unrecorded
from django_chronis.statuses import FAILURES, SUCCESSES, UNFINISHED, Cause, JobStatus, Origin, RunStatus
from django_chronis.storable import decoded
from django_chronis.timing import TICK, holidays_notice, parse_time, parse_zone, why_excluded
from django_chronis.worker.database_mark import why_refused

_TWO_YEARS = timedelta(days=731)


def explain(caller: Caller, job_id: str, at: object = None) -> Explanation:
    """With no time: where the schedule stands now. A time in whole minutes means any slot in that minute."""
    schedule = find(caller, job_id)
    explainer = _Explainer(caller, schedule, now := caller.store.now())
    add_ended_pauses(schedule, Rows(caller.store).queue_pauses(schedule.armed_at), now)
    if at is None or schedule.status == JobStatus.BROKEN:
        return _with_holidays(explainer.present(), schedule, schedule.next_slot and schedule.next_slot + _TWO_YEARS)
    moment = parse_time(at, parse_zone(schedule.timezone))
    return _with_holidays(explainer.at(moment), schedule, moment)


def _with_holidays(told: Explanation, schedule: Schedule, by: datetime | None) -> Explanation:
    trigger = stored_trigger_if_readable(schedule) if by else None
    notice = trigger and holidays_notice(trigger, by, schedule.end_at)
    return Explanation(told.code, f"{told.message} {notice}", told.run) if notice else told


def why_waiting(caller: Caller, schedule: Schedule, pending: Run) -> str:
    return _Explainer(caller, schedule, caller.store.now()).waiting(pending)[1]


class _Explainer:
    def __init__(self, caller: Caller, schedule: Schedule, now: datetime) -> None:
        self._caller, self._schedule, self._now = caller, schedule, now
        self._runs = runs_of(caller, schedule)

    def present(self) -> Explanation:
        if task := self._schedule.only_run:
            return self._of_task(task)
        live = self._present()
        if snooze := find_snooze(self._caller, self._schedule, self._now):
            live = Explanation(live.code, f"Snoozed until {self._time(snooze.until)}. {live.message}", live.run)
        if not (count := unfinished_backfill(self._caller, self._schedule).count()):
            return live
        left = f"A backfill has {count:,} run{'' if count == 1 else 's'} left."
        return Explanation(live.code, f"{live.message} {left}", live.run)

    def at(self, moment: datetime) -> Explanation:
        """What became of the slot in its own time, and then of its latest backfill."""
        end = moment + timedelta(seconds=1 if moment.second or moment.microsecond else 60)
        first = self._at(moment, end)
        backfilled = self._runs.filter(BACKFILLED, scheduled_for__gte=moment, scheduled_for__lt=end)
        if (run := backfilled.order_by("scheduled_for", "-sequence").first()) is None:
            return first
        later = self._of_run(run)
        if first.code in ("not_a_slot", "pruned", "ended") or (first.run and first.run.run_id == run.id):
            return later
        return Explanation(later.code, f"{first.message} Then {later.message}", later.run)

    def _of_task(self, run: Run) -> Explanation:
        """With the codes that a one-shot job would have."""
        schedule, told = self._schedule, self._of_run(run)
        if schedule.next_slot and schedule.next_slot > self._now and run.cause != Cause.UNIQUE:
            return self._of_slot(schedule.next_slot)
        if schedule.ended_at:
            return Explanation(schedule.status, f"It has ended, as {schedule.status}. {told.message}", told.run)
        return Explanation("due", told.message, told.run) if told.code == "pending" and schedule.next_slot else told

    def _present(self) -> Explanation:
        schedule = self._schedule
        if schedule.is_set_aside:
            return Explanation(schedule.status, f"It is {schedule.status}. {schedule.reason or ''}".strip())
        if schedule.open_runs and (run := self._runs.unfinished_of([schedule.id]).exclude(BACKFILLED).last()):
            return self._of_run(run)
        last = self._runs.exclude(BACKFILLED).first()
        told = self._of_run(last) if last else None
        if schedule.ended_at:
            now = Explanation(schedule.status, f"It has ended, as {schedule.status}.")
        elif schedule.next_slot is None:  # Only a backfill keeps it from ending.
            paused = self._paused()
            now = Explanation("paused" if paused else "pending", paused or "It has no slot to come.")
        else:
            now = self._of_next_slot()
            if now.code != "paused" and (paused := self._paused()):
                now = Explanation("paused", f"{paused} {now.message}")
        return Explanation(now.code, f"{now.message} Its latest run: {told.message}", told.run) if told else now

    def _at(self, moment: datetime, end: datetime) -> Explanation:
        schedule = self._schedule
        covering = Q(scheduled_for__gte=moment) | Q(last_slot__gte=moment)
        runs = self._runs.filter(covering, scheduled_for__lt=end).exclude(BACKFILLED)
        run = runs.order_by("manual", "-attempt", "scheduled_for").first()
        if run and (run.scheduled_for >= moment or self._has_slot(run.scheduled_for, moment, end)):
            return self._of_run(run, max(moment, run.scheduled_for))
        for span in due_spans(schedule, schedule.trigger(), end - TICK):
            first = span.slots.first
            if span.slots.last >= moment and self._has_slot(first, moment, end) and not self._spent(moment):
                slot = max(moment, first)
                return self._of_skipped(slot, span.window) if span.window else self._of_slot(slot)
        return self._moved(moment, end) or self._without_run(moment, end)

    def _has_slot(self, first: datetime, start: datetime, end: datetime) -> bool:
        """Whether the slots that go on from `first` have one between the two times."""
        trigger = self._schedule.trigger().continued_from(first)
        slot = first if first >= start else trigger.next_after(start - TICK)
        return slot is not None and slot < end and not (self._schedule.end_at and slot > self._schedule.end_at)

    def _spent(self, moment: datetime) -> bool:
        """Whether the slots still to come before the moment use up `max_runs`."""
        schedule = self._schedule
        if schedule.max_runs is None or schedule.is_on_hold or (first_unrecorded(schedule) or moment) < self._now:
            return False  # Slots that are skipped or missed do not count.
        earlier = due_spans(schedule, schedule.trigger(), moment - TICK)
        return sum(span.slots.count for span in earlier if not span.window) >= schedule.max_runs - schedule.slots_run

    def _of_next_slot(self) -> Explanation:
        slot, fire = self._schedule.next_slot or self._now, self._schedule.next_fire()
        if slot == fire or not (skip := next((each for each in self._schedule.skips if each.covers(slot)), None)):
            return self._of_slot(slot)
        skipped = self._of_skipped(slot, skip)
        following = self._of_slot(fire) if fire else Explanation(skipped.code, "No slot comes after that.")
        return Explanation(following.code, f"{skipped.message} {following.message}")

    def _of_skipped(self, slot: datetime, window: SkipWindow) -> Explanation:
        verb = "was" if slot <= self._now else "will be"
        return Explanation(RunStatus.SKIPPED.value, f"{self._time(slot)} {verb} skipped. {window.reason}")

    def _moved(self, start: datetime, end: datetime) -> Explanation | None:
        moves = ["snooze", "unsnooze", "update"]
        changes = self._caller.store.all(Change).filter(schedule_id=self._schedule.id, action__in=moves)
        for change in changes.order_by("-id")[:200]:
            detail = decoded(change.detail_json, {})
            was, to = detail.get("changed", {}).get("next_slot") or (detail.get("was"), detail.get("until"))
            if not (was and start <= datetime.fromisoformat(was) < end):
                continue
            who = f"by {change.actor} ({change.door})" if change.actor else f"through {change.door}"
            if change.action == "unsnooze":
                return Explanation("moved", f"That fire was the end of a snooze, which was undone {who}.")
            if to:
                code = "snoozed" if change.action == "snooze" else "moved"
                return Explanation(code, f"That fire was {code} to {self._time(datetime.fromisoformat(to))} {who}.")
        return None

    def _without_run(self, moment: datetime, end: datetime) -> Explanation:
        schedule, when = self._schedule, self._time(moment)
        if end <= schedule.created_at:
            made = self._time(schedule.created_at)
            return Explanation("not_a_slot", f"{when} is not a slot: the schedule was created later, at {made}.")
        if schedule.ended_at and moment > schedule.ended_at:
            ended = f"it was {schedule.status} at {self._time(schedule.ended_at)}. {schedule.reason or ''}"
            return Explanation("ended", f"Nothing was due at {when}: {ended}".strip())
        oldest = self._runs.last()
        kept_from = oldest.scheduled_for if oldest else self._now
        if moment < kept_from and schedule.last_sequence and (oldest is None or oldest.sequence > 1):
            return Explanation("pruned", f"The history no longer goes back to {when}: it has been pruned.")
        fire = schedule.next_fire()
        coming = f" Its next {'slot' if fire == schedule.next_slot else 'fire'} is {self._time(fire)}." if fire else ""
        if cause := why_excluded(schedule.trigger(), moment):
            return Explanation("not_a_slot", f"Not a slot: {cause}. The schedule excludes {when}.{coming}")
        return Explanation("not_a_slot", f"{when} is not a slot of this schedule ({schedule.description()}).{coming}")

    def _of_slot(self, slot: datetime) -> Explanation:
        schedule, when = self._schedule, self._time(slot)
        released = schedule.paused_until and slot > schedule.paused_until and not schedule.is_held
        if not released and (paused := self._paused()):
            return Explanation("paused", f"{paused} No slot fires while it is, so neither does {when}.")
        overdue = slot <= self._now
        told = f"It has been due since {when}." if overdue else f"It is due at {when}."
        if unserved := self._unserved():
            return Explanation("unserved" if overdue else "scheduled", f"{told} {unserved}")
        if not overdue:
            return Explanation("scheduled", told)
        limited = self._limited()
        return Explanation("limited" if limited else "due", f"{told} {limited or 'It is waiting its turn.'}")

    def _of_run(self, run: Run, slot: datetime | None = None) -> Explanation:
        code, message = run.status, self._outcome(run)
        if run.status == RunStatus.PENDING:
            code, waiting = self.waiting(run)
            message = f"{message} {waiting}".strip()
        among = f" It is one of {run.slots} slots, up to {self._time(run.last_slot)}." if run.last_slot else ""
        opening = f"{self._time(slot or run.scheduled_for)} ({run.id})"
        return Explanation(code, f"{opening} {message}{among}", run.info(self._schedule.job_id))

    def _outcome(self, run: Run) -> str:
        reason = f" {_sentence(run.reason)}" if run.reason else ""
        if run.status in UNFINISHED:
            started = f"has been running since {self._time(run.started_at)}, attempt {run.attempt}."
            return (started if run.status == RunStatus.RUNNING else "is pending.") + reason
        if run.status in SUCCESSES:
            return f"ran at {self._time(run.started_at)}: {run.status.replace('_', ' ')}.{reason}"
        if run.status in FAILURES:
            return f"ran, and ended as {run.status.replace('_', ' ')} on attempt {run.attempt}: {_sentence(run.error)}"
        return f"was {run.status}.{reason}"

    def waiting(self, run: Run) -> tuple[str, str]:
        if run.origin is not Origin.MANUAL and (paused := self._paused()):
            return "paused", paused
        if run.is_blocked and run.waits_for:
            store, queue_limits = self._caller.store, self._caller.settings.queue_limits()
            return "limited", why_blocked(store, queue_limits, run.waits_for, holders(store, queue_limits))
        if run.cause == Cause.TURN:
            return "limited", f"It waits for its turn under the limit of a gather of {run_of(run.parent or '')}."
        if run.cause == Cause.WAIT and (run.due_at is None or run.due_at > self._now):
            return "waiting", self._unserved() or ""
        if run.ready_at is None:
            return "pending", "It is waiting behind another run of the same schedule."
        if run.ready_at > self._now:
            told = f"It may start at {self._time(run.ready_at)}."
            has_failed = run.attempt and run.cause not in (Cause.PUT_OFF, Cause.WAIT)
            return "pending", f"Attempt {run.attempt} failed: {_sentence(run.error)} {told}" if has_failed else told
        if unserved := self._unserved():
            return "unserved", unserved
        limited = self._limited()
        return ("limited", limited) if limited else ("pending", "It is waiting for a worker to have room.")

    def _limited(self) -> str | None:
        store, settings, schedule = self._caller.store, self._caller.settings, self._schedule
        if schedule.is_rule:
            adapters = load_adapters(settings.adapters)
            limit = next((each.shared_limit for each in adapters if each.route.matches(schedule)), None)
        else:
            limit = settings.queue_limits().get(schedule.queue)
        return why_full(store, limit, holders(store, settings.queue_limits()), self._now) if limit else None

    def _paused(self) -> str | None:
        schedule = self._schedule
        if schedule.paused_at:
            until = f" until {self._time(schedule.paused_until)}" if schedule.paused_until else ""
            return f"It is paused since {self._time(schedule.paused_at)}{until}. {_sentence(schedule.reason)}"
        if schedule.only_run and schedule.is_rule:  # An alert.
            return None
        for pause in pauses_of(schedule, self._caller.store.all(QueuePause).filter(lasting(self._now))):
            what = "everything" if pause.queue == EVERYTHING else f"its queue, {pause.queue}"
            until = f", until {self._time(pause.paused_until)}" if pause.paused_until else ""
            return f"It is paused with {what}{until}. {_sentence(pause.reason)}"
        return f"It is paused with all schedules of its owner, {schedule.owner}." if schedule.held else None

    def _unserved(self) -> str | None:
        workers = [each.capabilities for each in self._caller.store.workers.polling(self._now)]
        unserved = why_unserved(self._caller.settings, self._schedule, workers)
        return unserved and (why_refused(self._caller.store, self._caller.settings.environment) or unserved)

    def _time(self, moment: datetime | None) -> str:
        local = self._schedule.local(moment)
        return local.isoformat(sep=" ", timespec="seconds") if local else "an unknown time"


def _sentence(text: str | None) -> str:
    """An error or an operator's note may end anyhow, and other sentences follow it."""
    return f"{text}" if f"{text}".endswith((".", "!", "?")) else f"{text}."


def needs_a_consumer(settings: Settings, schedule: Schedule) -> bool:
    """Whether it is a rule that no worker would deliver, even if one were running."""
    if not schedule.is_rule or schedule.only_run:
        return False
    return not any(route.matches(schedule) for route in routes(settings.adapters))


def labels(rule: Schedule) -> str:
    """What it is routed by, as in "namespace 'sms', owner 'ada'"."""
    return ", ".join(f"{name} {value!r}" for name in ("namespace", "target", "owner") if (value := getattr(rule, name)))


def why_unserved(settings: Settings, schedule: Schedule, workers: Sequence[Capabilities]) -> str | None:
    if any(each.serves(schedule) for each in workers):
        return None
    if needs_a_consumer(settings, schedule):
        waits = "No live adapter or consumer takes this rule: it waits for run-due, daemon or collect_due_events"
        if named := labels(schedule):
            return f"{waits}, or for an adapter in CHRONIS['ADAPTERS'] that takes its {named}."
        return f"{waits}, or for run_scheduler to print it."
    if not any(each.runs_jobs for each in workers):
        lacking = "its adapter delivers nothing" if schedule.is_rule else f"nothing offers {schedule.function}"
        return f"No worker is running, so {lacking}. Start manage.py run_scheduler."
    if schedule.is_rule:
        return "No live worker has its adapter. Restart manage.py run_scheduler with the present settings."
    if not any(schedule.function in each.functions for each in workers):
        return f"No live worker has registered the function {schedule.function}.{_where_tasks_go(schedule)}"
    return f"No live worker with {schedule.function} serves the queue {schedule.queue!r}."


def _where_tasks_go(job: Schedule) -> str:
    if job.task_backend is None:
        return ""
    return (
        " Define the task in an installed app's tasks.py or jobs.py, or list its module in "
        f"TASKS[{job.task_backend!r}]['OPTIONS']['MODULES'], and restart the workers."
    )
