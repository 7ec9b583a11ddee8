"""A stored "when": its columns, and what follows from their values."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter, itemgetter
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.errors import InvalidScheduleError
from django_chronis.infos import JobInfo, Skip
from django_chronis.models.arguments import Types, dump_types, load_types, with_types
from django_chronis.models.instances import column_names
from django_chronis.models.lanes import LANE_LENGTH
from django_chronis.models.queue import in_paused_queue
from django_chronis.models.schema import ExactField, InstantField, SparseIndex, UnicodeCharField, UnicodeTextField
from django_chronis.models.tag import Tag, digest
from django_chronis.models.windows import SkipWindow, dump_windows, load_windows
from django_chronis.options import OPTIONS
from django_chronis.statuses import ACTIVE, Cause, JobStatus, Kind, RunStatus
from django_chronis.storable import LABEL_LENGTH, TITLE_LENGTH, decoded
from django_chronis.timing import TICK, Trigger, given_exclusions, load_trigger, parse_zone, public_type, type_repeats

_STATUSES = frozenset(JobStatus)
_options = attrgetter(*OPTIONS)
_RULE = Kind.RULE.value
# Release 0.2.0 stored each task as a schedule. Their ids are one range of the index on ids.
TASK_ID_PREFIX, _PAST_TASK_IDS = "tsk_0", "tsk_1"
AMONG_TASKS = models.Q(job_id__gte=TASK_ID_PREFIX, job_id__lt=_PAST_TASK_IDS)
AROUND_TASKS = (models.Q(job_id__lt=TASK_ID_PREFIX), models.Q(job_id__gte=_PAST_TASK_IDS))
_SET_ASIDE = (JobStatus.CANCELLED.value, JobStatus.BROKEN.value)
_SET_BY_HAND = ("next_slot", "due_at", "start_at", "end_at", "paused_until")
_READABLE_TIMES = (datetime(1900, 1, 1, tzinfo=UTC), datetime(9900, 1, 1, tzinfo=UTC))
_OWN = ("id", "job_id", "name", "owner", "args_json", "kwargs_json", "argument_types_json", "metadata_json")
_TIMING = ("trigger_args_json", "trigger_spec", "next_slot", "local_slot", "due_at")


def has_status(statuses: Collection[str], now: datetime) -> models.Q:
    """By `shown_status`."""
    wanted = models.Q(status__in=[each for each in statuses if each not in ACTIVE])
    if active := [each for each in statuses if each in ACTIVE]:
        wanted |= models.Q(status__in=active) & ~in_paused_queue(now)
    if JobStatus.PAUSED in statuses:
        wanted |= models.Q(status__in=[each.value for each in ACTIVE]) & in_paused_queue(now)
    return wanted


class ScheduleQuerySet(models.QuerySet["Schedule"]):
    def live(self) -> Self:
        """Not ended. Paused and broken schedules are live."""
        return self.filter(ended_at=None)

    def with_pauses(self, now: datetime) -> Self:
        """Each has its `queue_paused`."""
        return self.annotate(queue_paused=models.ExpressionWrapper(in_paused_queue(now), models.BooleanField()))

    def with_metadata(self, key: str, value: object) -> Self:
        return self.filter(pk__in=Tag.objects.filter(digest=digest(key, value)).values("schedule_id"))


class Schedule(models.Model):
    """A stored "when". Every write to a schedule or its runs happens under the lock on this row."""

    id = models.BigAutoField(primary_key=True)
    job_id = ExactField(_("id"), max_length=LABEL_LENGTH)
    kind = models.CharField(_("kind"), max_length=16)
    name = UnicodeCharField(_("name"), max_length=TITLE_LENGTH)
    owner = ExactField(_("owner"), max_length=LABEL_LENGTH, null=True)
    key = ExactField(_("key"), max_length=LABEL_LENGTH, null=True)
    namespace = ExactField(_("namespace"), max_length=LABEL_LENGTH, null=True)
    target = ExactField(_("target"), max_length=LABEL_LENGTH, null=True)

    # JSON is kept as text: the databases' JSON types reorder keys, rewrite numbers and limit depth, each
    # in its own way, and one undecodable value would fail a whole batch.
    function = ExactField(_("function"), max_length=LABEL_LENGTH, null=True)
    task_backend = ExactField(max_length=LABEL_LENGTH, null=True)  # Its alias, if the function is a task that we run.
    enqueued = models.BooleanField(null=True)  # It was a task with no schedule until it was edited.
    args_json = UnicodeTextField(default="[]")
    kwargs_json = UnicodeTextField(default="{}")
    argument_types_json = UnicodeTextField(null=True)  # Set if an argument is a UUID, a date or the like.
    payload_json = UnicodeTextField(null=True)
    metadata_json = UnicodeTextField(default="{}")

    trigger_type = models.CharField(max_length=32)
    trigger_args_json = UnicodeTextField()
    trigger_spec = UnicodeTextField()
    timezone = models.CharField(_("time zone"), max_length=64)
    start_at = InstantField(null=True)
    end_at = InstantField(null=True)
    max_runs = models.IntegerField(null=True)
    jitter = models.FloatField(default=0)

    queue = ExactField(_("queue"), max_length=LABEL_LENGTH, default="default")
    priority = models.SmallIntegerField(_("priority"), default=5)
    max_retries = models.IntegerField(default=0)
    retry_delay_seconds = models.FloatField(default=60)
    retry_max_delay = models.FloatField(null=True)
    retry_jitter = models.BooleanField(null=True)
    retry_on = UnicodeTextField(null=True)
    kill_after = models.FloatField(null=True)
    expires = models.FloatField(null=True)
    timeout_seconds = models.FloatField(null=True)
    on_lost = models.CharField(max_length=16, default="fail", db_default="fail")
    isolate = models.BooleanField(default=False)
    if_missed = models.CharField(max_length=16, default="skip")
    misfire_threshold_seconds = models.FloatField(default=60)
    overlap = models.CharField(max_length=16, default="skip")
    lock = ExactField(_("lock"), max_length=LABEL_LENGTH, null=True)
    pause_after_failures = models.IntegerField(null=True)
    slow_after = models.FloatField(null=True)
    on_success = ExactField(max_length=LABEL_LENGTH, null=True)
    on_failure = ExactField(max_length=LABEL_LENGTH, null=True)

    status = models.CharField(_("status"), max_length=16, default=JobStatus.SCHEDULED.value)
    reason = UnicodeTextField(null=True)  # Why it is paused, cancelled or broken.
    cause = models.CharField(max_length=16, null=True)  # A Cause, where the code must tell one reason from another.
    lane = ExactField(max_length=LANE_LENGTH)
    next_slot = InstantField(null=True)
    local_slot = models.CharField(max_length=48, null=True)  # It again, with the offset that its zone's rules gave it.
    due_at = InstantField(null=True)  # When a worker must look: the slot plus jitter, or a pause's end.
    armed_at = InstantField()  # When a person last set or released `next_slot`.
    ended_at = InstantField(null=True)

    paused_at = InstantField(null=True)
    paused_until = InstantField(null=True)
    paused_by_owner = models.BooleanField(default=False)  # Only such a pause may be lifted by the owner.
    held = models.BooleanField(default=False)  # All of its owner's schedules are paused.

    windows_json = UnicodeTextField(null=True)
    snoozed_slot = InstantField(null=True)  # During a snooze, the timing's own first slot with no record.

    stamp = models.BigIntegerField(default=0)  # Drawn anew whenever the schedule or an unfinished run changes.
    last_sequence = models.BigIntegerField(default=0)
    open_from = models.BigIntegerField(default=0)  # No unfinished run has a lower sequence number.
    backlog_from = models.BigIntegerField(null=True)  # The unfinished runs with these sequence numbers
    backlog_to = models.BigIntegerField(null=True)  # only wait their turn, so the engine need not read them.
    open_runs = models.IntegerField(default=0)
    active_runs = models.IntegerField(default=0)
    slots_run = models.BigIntegerField(default=0)
    failures = models.IntegerField(default=0)  # Failed runs in a row.
    retry_count = models.IntegerField(default=0)
    last_run_at = InstantField(null=True)
    last_run_status = models.CharField(_("last outcome"), max_length=16, null=True)
    last_success_slot = InstantField(null=True)  # The latest slot whose run succeeded.
    last_success_at = InstantField(null=True)  # When a run last ended in success.

    declaration = ExactField(max_length=64, null=True)  # The fingerprint of the decorator that made it.
    declared_in = UnicodeTextField(null=True)
    undeclared_since = InstantField(null=True)

    created_at = InstantField(_("created"))
    updated_at = InstantField(_("updated"))

    objects: ClassVar[ScheduleQuerySet] = ScheduleQuerySet.as_manager()  # type: ignore[assignment]
    is_alert = False
    queue_paused = False  # No column: `with_pauses` works it out, and so does an edit. The engine never reads it.
    only_run: Any = None  # The Run that stands alone, if this is not stored and only shows that.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["job_id"], name="chronis_job_id"),
            # A time such as 'infinity' fails in the driver, with the whole batch, before its row can be set aside.
            models.CheckConstraint(
                condition=models.Q(*((f"{name}__range", _READABLE_TIMES) for name in _SET_BY_HAND)),
                name="chronis_readable_times",
            ),
        ]
        indexes = [
            SparseIndex(fields=["lane", "due_at"], present="due_at", name="chronis_due"),
            SparseIndex(fields=["owner", "due_at"], present="owner", name="chronis_owner"),
            SparseIndex(fields=["namespace", "due_at"], present="namespace", name="chronis_namespace"),
            SparseIndex(fields=["target", "due_at"], present="target", name="chronis_target"),
            SparseIndex(fields=["declaration"], present="declaration", name="chronis_declared"),
            models.Index(fields=["status", "ended_at"], name="chronis_status"),
            # These two are for the admin. The first also tells rules, which have no function, from jobs.
            models.Index(fields=["function", "id"], name="chronis_function"),
            SparseIndex(
                fields=["last_run_status", "ended_at", "last_run_at"],
                present="last_run_status",
                among=["failed", "timed_out", "lost", "missed", "skipped", "cancelled"],
                name="chronis_trouble",
            ),
        ]

    def __str__(self) -> str:
        return str(self.name)

    @property
    def is_rule(self) -> bool:
        return self.kind == _RULE

    @property
    def is_enqueued(self) -> bool:
        """Whether a task's `enqueue` made it."""
        return self.task_backend is not None and (self.enqueued or self.job_id.startswith(TASK_ID_PREFIX))

    @property
    def is_one_shot(self) -> bool:
        return not type_repeats(self.trigger_type)

    @property
    def is_paused(self) -> bool:
        """By itself, or with all of its owner's schedules."""
        return self.paused_at is not None or self.held

    @property
    def is_held(self) -> bool:
        """Paused with all of its owner's schedules, or with its queue."""
        return self.held or self.queue_paused

    @property
    def is_on_hold(self) -> bool:
        """Paused in any way."""
        return self.paused_at is not None or self.is_held

    @property
    def shown_status(self) -> str:
        return JobStatus.PAUSED.value if self.queue_paused and self.status in ACTIVE else self.status

    @property
    def is_set_aside(self) -> bool:
        return self.status in _SET_ASIDE and not self.was_stopped

    @property
    def is_cancelled(self) -> bool:
        return self.status == JobStatus.CANCELLED and not self.was_stopped

    @property
    def was_stopped(self) -> bool:
        """A one-shot that is cancelled because its run was stopped. Unlike other cancelled ones, it may run again."""
        return self.status == JobStatus.CANCELLED and self.cause == Cause.STOP

    @property
    def windows(self) -> list[SkipWindow]:
        return load_windows(self.windows_json) if self.windows_json else []

    @windows.setter
    def windows(self, windows: list[SkipWindow]) -> None:
        self.windows_json = dump_windows(windows)

    @property
    def skips(self) -> list[SkipWindow]:
        """The windows that were asked for by `skip_job`. None, if the row is damaged."""
        if self.windows_json:
            with suppress(ValueError):
                return [each for each in self.windows if each.cause is Cause.SKIP]
        return []

    @property
    def snoozed_until(self) -> datetime | None:
        """The end of the snooze whose fire is still to come. None if the row is damaged."""
        with suppress(ValueError):
            for end in (each.end + TICK for each in self.windows if each.cause is Cause.SNOOZE):
                is_waiting = self.is_one_shot and self.open_runs and (self.last_run_at or self.created_at) < end
                if end == self.next_slot or is_waiting:
                    return end
        return None

    def own_time(self) -> datetime | None:
        """When a one-shot is due if no snooze moves it."""
        return self.stored_trigger().first_slot(self.armed_at, None, from_start=True)

    @property
    def argument_types(self) -> dict[str, Types]:
        """Those of "args" and of "kwargs", if they have any. None of them, if the row is damaged."""
        with suppress(ValueError):
            return load_types(self.argument_types_json) if self.argument_types_json else {}
        return {}

    @argument_types.setter
    def argument_types(self, types: dict[str, Types]) -> None:
        self.argument_types_json = dump_types(types)

    def arguments(self, *, strict: bool = False) -> tuple[list[Any], dict[str, Any]]:
        """As the function gets them. Types that cannot be read are left out, or if `strict` raise ValueError."""
        args, kwargs = [] if self.args_json == "[]" else decoded(self.args_json, []), decoded(self.kwargs_json, {})
        if self.argument_types_json:
            with suppress(*(() if strict else (ValueError,))):
                types = load_types(self.argument_types_json)
                return with_types(args, types.get("args", {})), with_types(kwargs, types.get("kwargs", {}))
        return args, kwargs

    def stored_trigger(self) -> Trigger:
        """The trigger as it was given. Raises InvalidScheduleError if the row is damaged."""
        return load_trigger(self.trigger_type, self.trigger_spec, self.timezone, self.next_slot or self.armed_at)

    def trigger(self) -> Trigger:
        """The trigger that gives the slots after `next_slot`, which a snooze may have moved."""
        trigger = self.stored_trigger()
        return trigger.continued_from(self.next_slot) if self.next_slot else trigger

    def within_bounds(self, slot: datetime | None) -> datetime | None:
        """The slot, unless `end_at` or `max_runs` rules it out."""
        if self.max_runs is not None and self.slots_run >= self.max_runs:
            return None
        return None if slot and self.end_at and slot > self.end_at else slot

    def upcoming(self, count: int) -> list[datetime]:
        """The next slots that are not skipped, as if nothing paused the schedule."""
        if self.max_runs is not None:
            count = min(count, self.max_runs - self.slots_run)
        slots: list[datetime] = []
        with suppress(InvalidScheduleError):
            trigger, slot, skips = self.trigger(), self.next_slot, self.skips
            while slot and len(slots) < count:
                if (skip := next((each for each in skips if each.covers(slot)), None)) is None:
                    slots.append(slot)
                slot = self.within_bounds(trigger.next_after(skip.end if skip else slot))
        return slots

    def next_fire(self) -> datetime | None:
        """`next_slot`, or the first one after it that is not skipped."""
        return next(iter(self.upcoming(1)), None) if self.skips else self.next_slot

    def description(self) -> str:
        try:
            return self.trigger().describe()
        except InvalidScheduleError:
            return "Unreadable"

    def zone(self) -> ZoneInfo:
        """UTC, if the stored one is damaged."""
        with suppress(InvalidScheduleError):
            return parse_zone(self.timezone)
        return parse_zone("UTC")

    def local(self, moment: datetime | None) -> datetime | None:
        return moment and moment.astimezone(self.zone())

    def info(self) -> JobInfo:
        """Works for a damaged row too, so that it can be listed and mended."""
        return JobInfo(
            kind=self.kind,
            status=JobStatus(self.shown_status) if self.status in _STATUSES else JobStatus.BROKEN,
            trigger_type=public_type(self.trigger_type),
            timezone=self.timezone,
            last_run_time=self.last_run_at,
            last_run_status=RunStatus(self.last_run_status) if self.last_run_status else None,
            retry_count=self.retry_count,
            function=self.function,
            payload=decoded(self.payload_json, None),
            namespace=self.namespace,
            target=self.target,
            paused_until=self.paused_until,
            reason=self.reason,
            created_at=self.created_at,
            updated_at=self.updated_at,
            **dict(zip(OPTIONS, _options(self), strict=True)),
            **self.own_info(),
            **self.timing_info(),
        )

    def own_info(self) -> dict[str, Any]:
        """The fields of `info` that differ between like jobs, and those that a caller could change in place."""
        args, kwargs = self.arguments()
        trigger_args = decoded(self.trigger_args_json, {})
        exclude, if_excluded = given_exclusions(trigger_args)
        return {
            "job_id": self.job_id,
            "name": self.name,
            "owner": self.owner,
            "args": args,
            "kwargs": kwargs,
            "metadata": decoded(self.metadata_json, {}),
            "trigger_args": trigger_args,
            "exclude": exclude,
            "if_excluded": if_excluded,
            "skips": [Skip(each.start, each.end) for each in self.skips],
        }

    def timing_info(self) -> dict[str, Any]:
        fire = self.next_fire()
        times = {"next_run_time": fire, "next_run_time_local": self.local(fire), "snoozed_until": self.snoozed_until}
        return {"description": self.description(), **times}


def job_infos(jobs: Iterable[Schedule]) -> Iterator[JobInfo]:
    """Each job's `info()`. That costs as much as storing the job, so one like the job before it copies the most."""
    shared, timing = itemgetter(*column_names(Schedule, without=_OWN + _TIMING)), itemgetter(*_TIMING)
    before: tuple[object, object, JobInfo] | None = None
    for job in jobs:
        row = vars(job)
        if before is None or before[0] != shared(row):
            before = shared(row), timing(row), job.info()
            yield before[2]
            continue
        fields = vars(before[2]) | job.own_info()
        if before[1] != timing(row):
            fields |= job.timing_info()
        info = object.__new__(JobInfo)
        object.__setattr__(info, "__dict__", fields)
        yield info
