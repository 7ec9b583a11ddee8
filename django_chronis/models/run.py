import itertools
import secrets
import time
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.infos import Progress, RunInfo
from django_chronis.models.lanes import LANE_LENGTH
from django_chronis.models.schedule import Schedule
from django_chronis.models.schema import ExactField, InstantField, SparseIndex, UnicodeTextField
from django_chronis.models.semaphore import KEY_LENGTH
from django_chronis.statuses import UNFINISHED, Cause, Origin, RunStatus
from django_chronis.storable import LABEL_LENGTH, decoded

_PENDING, _RUNNING = RunStatus.PENDING.value, RunStatus.RUNNING.value
_LIMIT = Cause.LIMIT.value
STEP_ID_LENGTH = 100
FENCE = ("status", "worker", "attempt", "started_at")  # While these are as it claimed them, an attempt owns its run.
BACKFILLED = models.Q(manual=True, catch_up=True)


def run_ids() -> Iterator[str]:
    """Ids for one batch. They grow with time, so that the primary key appends and sorts newest last.

    A task's id is all that it takes to read its result, so no id tells what the next one is.
    """
    moment = time.time_ns() // 1_000_000
    for number in itertools.count():
        yield f"run_{moment + (number >> 16):012x}{number & 0xFFFF:04x}{secrets.token_hex(8)}"


def run_name(job_id: str | None, run_id: str) -> str:
    return run_id if job_id in (None, run_id) else f"{job_id} ({run_id})"


class RunQuerySet(models.QuerySet["Run"]):
    def running(self) -> Self:
        return self.filter(status=RunStatus.RUNNING)

    def alone(self) -> Self:
        """Those with no schedule."""
        return self.filter(schedule=None)

    def tasks(self) -> Self:
        return self.alone().filter(event_json=None)

    def children_of(self, step: str) -> Self:
        return self.filter(parent=step).order_by("position")

    def unfinished_of(self, schedule_ids: list[int]) -> Self:
        """Without reading through the schedules' history."""
        return self.filter(schedule__in=schedule_ids, sequence__gte=models.F("schedule__open_from"), finished_at=None)


class Run(models.Model):
    """The record of a slot, of a range of slots that did not run, or of a task. It holds its latest attempt.

    It is written under its schedule's lock if it has one, and otherwise under its own.
    """

    id = ExactField(_("id"), primary_key=True, max_length=64)
    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="runs", db_index=False, null=True)
    sequence = models.BigIntegerField()
    status = models.CharField(_("status"), max_length=16, default=RunStatus.PENDING.value)
    reason = UnicodeTextField(_("reason"), null=True)
    cause = models.CharField(max_length=16, null=True)  # A Cause.
    scheduled_for = InstantField(_("scheduled for"))
    last_slot = InstantField(null=True)  # Set when it stands for more than one.
    slots = models.IntegerField(_("slots"), default=1)
    manual = models.BooleanField(default=False)
    catch_up = models.BooleanField(default=False)
    created_at = InstantField()

    lane = ExactField(max_length=LANE_LENGTH, null=True)
    owner = ExactField(max_length=LABEL_LENGTH, null=True)  # This and `lock` are copied with the lane.
    lock = ExactField(max_length=LABEL_LENGTH, null=True)
    waits_for = ExactField(max_length=KEY_LENGTH, null=True)  # The key of its BlockedRun, while it has one.
    due_at = InstantField(null=True)  # The earliest start of its next attempt.
    ready_at = InstantField(null=True)  # `due_at` while it may be claimed, else NULL.

    # With no schedule, these and the lane hold its Call. NULL stands for none.
    args_json = UnicodeTextField(null=True)
    kwargs_json = UnicodeTextField(null=True)
    options_json = UnicodeTextField(null=True)
    metadata_json = UnicodeTextField(null=True)
    unique_key = ExactField(max_length=64, null=True)  # Until it ends. See `runs/unique_keys.py`.
    expires_at = InstantField(null=True)  # Until it has begun.

    attempt = models.IntegerField(_("attempt"), default=0)
    worker = ExactField(_("worker"), max_length=LABEL_LENGTH, null=True)
    ticket = models.BigIntegerField(null=True)  # Set if its worker claimed it before a thread was free: see Reserve.
    stoppable = models.BooleanField(default=False)
    stop_requested = models.BooleanField(default=False)
    started_at = InstantField(_("started"), null=True)
    slow_since = InstantField(null=True)  # When its latest attempt was found to be slow.
    finished_at = InstantField(_("finished"), null=True)
    put_off = models.IntegerField(null=True)  # How many times its job has raised RetryLater.

    crashes = models.IntegerField(null=True)  # How many of its attempts were lost with a worker that crashed.
    forgiven = models.IntegerField(null=True)  # How many lost attempts cost it no retry.
    waits = models.IntegerField(null=True)  # How many times its workflow has gone to wait.
    at_steps = UnicodeTextField(null=True)  # The ids of the steps at which its workflow waits, or has failed.
    cancelling = UnicodeTextField(null=True)  # Why its workflow is resumed with Cancelled.
    parent = ExactField(max_length=STEP_ID_LENGTH, null=True)  # The gather that made it,
    position = models.IntegerField(null=True)  # and its place among that one's children.

    progress_json = UnicodeTextField(null=True)
    checkpoint_json = UnicodeTextField(null=True)
    event_json = UnicodeTextField(null=True)
    result_json = UnicodeTextField(null=True)
    task_id = UnicodeTextField(null=True)
    error = UnicodeTextField(_("error"), null=True)
    traceback = UnicodeTextField(_("traceback"), null=True)
    log = UnicodeTextField(_("log"), null=True)

    objects: ClassVar[RunQuerySet] = RunQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        app_label = "django_chronis"
        verbose_name = _("run")
        verbose_name_plural = _("runs")
        default_permissions = ("view",)
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status__in=[each.value for each in UNFINISHED], finished_at=None)
                | (~models.Q(status__in=[each.value for each in UNFINISHED]) & ~models.Q(finished_at=None)),
                name="chronis_run_finished",
            ),
        ]
        indexes = [
            SparseIndex(fields=["schedule", "sequence"], present="schedule", unique=True, name="chronis_run_once"),
            SparseIndex(fields=["lane", "ready_at"], present="ready_at", name="chronis_ready"),
            models.Index(fields=["status", "finished_at"], name="chronis_outcome"),
            SparseIndex(fields=["owner", "ready_at"], present="owner", name="chronis_run_owner"),
            SparseIndex(fields=["unique_key"], present="unique_key", unique=True, name="chronis_run_unique"),
            SparseIndex(fields=["expires_at"], present="expires_at", name="chronis_run_expiry"),
            SparseIndex(fields=["parent", "position"], present="parent", name="chronis_run_parent"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def origin(self) -> Origin:
        if self.manual:
            return Origin.BACKFILL if self.catch_up else Origin.MANUAL
        return Origin.CATCH_UP if self.catch_up else Origin.SLOT

    @origin.setter
    def origin(self, origin: Origin) -> None:
        self.manual = origin in (Origin.MANUAL, Origin.BACKFILL)
        self.catch_up = origin in (Origin.CATCH_UP, Origin.BACKFILL)

    @property
    def due_since(self) -> datetime:
        """A task for a time long past has not been waiting since then."""
        return self.scheduled_for if self.schedule_id else max(self.scheduled_for, self.created_at)

    @property
    def is_pending(self) -> bool:
        return self.status == _PENDING

    @property
    def has_begun(self) -> bool:
        """Whether its function has been called, or its event offered. `attempt` leaves out those that went to wait."""
        return bool(self.attempt or self.put_off or self.waits)

    @property
    def is_blocked(self) -> bool:
        """Waiting for a limit, with no place kept for it yet."""
        return self.cause == _LIMIT

    @property
    def is_running(self) -> bool:
        return self.status == _RUNNING

    @property
    def progress(self) -> Progress | None:
        return Progress(*stored) if (stored := decoded(self.progress_json, [])) else None

    def info(self, job_id: str) -> RunInfo:
        return RunInfo(
            run_id=self.id,
            job_id=job_id,
            status=RunStatus(self.status),
            scheduled_for=self.scheduled_for,
            started_at=self.started_at,
            finished_at=self.finished_at,
            attempt=self.attempt,
            slots=self.slots,
            reason=self.reason,
            error=self.error,
            result=decoded(self.result_json, None),
            event=decoded(self.event_json, None),
            task_id=self.task_id,
            progress=self.progress,
        )


class Attempt(models.Model):
    """A failed try at a run that was then tried again."""

    id = models.BigAutoField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    number = models.IntegerField()
    status = models.CharField(max_length=16)
    worker = ExactField(max_length=LABEL_LENGTH, null=True)
    started_at = InstantField(null=True)
    finished_at = InstantField()
    error = UnicodeTextField(null=True)
    traceback = UnicodeTextField(null=True)
    log = UnicodeTextField(null=True)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
