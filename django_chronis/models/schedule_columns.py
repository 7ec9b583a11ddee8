from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.db.storable import LABEL_LENGTH, TITLE_LENGTH
from django_chronis.models.lanes import LANE_LENGTH
from django_chronis.models.schema import ExactField, InstantField, UnicodeCharField, UnicodeTextField
from django_chronis.statuses import JobStatus


class ScheduleColumns(models.Model):
    """What a schedule stores. `Schedule` adds the indexes, and what follows from the values."""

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

    class Meta:
        abstract = True
