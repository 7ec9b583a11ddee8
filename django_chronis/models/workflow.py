"""What a workflow stores beside its run."""

import hashlib
from enum import StrEnum

from django.db import models

from django_chronis.models.run import STEP_ID_LENGTH, Run
from django_chronis.models.schema import ExactField, InstantField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH


class StepKind(StrEnum):
    CALL = "step"
    SLEEP = "sleep"
    RECEIVE = "receive"
    GATHER = "gather"


class StepStatus(StrEnum):
    WAITING = "waiting"  # A call waits for its next try.
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"  # Cancelled was raised here.


def step_id(run_id: str, identity: str, occurrence: int) -> str:
    return f"{run_id}.{hashlib.blake2b(identity.encode(), digest_size=8).hexdigest()}.{occurrence}"


def run_of(step: str) -> str:
    return step.rsplit(".", 2)[0]


class Step(models.Model):
    """The record of a step or a wait. Its run's attempt writes it behind the fence, and others under the run's lock."""

    id = ExactField(primary_key=True, max_length=STEP_ID_LENGTH)
    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_constraint=False)
    number = models.IntegerField()  # Its place among the run's steps.
    kind = models.CharField(max_length=16)
    name = UnicodeTextField()
    arguments = models.CharField(max_length=32, null=True)  # A digest.
    status = models.CharField(max_length=16, default=StepStatus.WAITING.value)
    tries = models.IntegerField(default=0)
    started_at = InstantField()
    finished_at = InstantField(null=True)
    wake_at = InstantField(null=True)  # The end of a sleep, a timeout, or the next try.

    value_json = UnicodeTextField(null=True)
    types_json = UnicodeTextField(null=True)
    error = UnicodeTextField(null=True)
    traceback = UnicodeTextField(null=True)
    exception_json = UnicodeTextField(null=True)
    names_json = UnicodeTextField(null=True)  # Of the messages that it waits for.

    children = models.IntegerField(null=True)
    children_left = models.IntegerField(null=True)
    children_at_once = models.IntegerField(null=True)
    held_from = models.IntegerField(null=True)  # No child before this position waits for its turn.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()


class Message(models.Model):
    """It is kept once received, so that its key still makes a repeat harmless."""

    id = models.BigAutoField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="messages", db_index=False, db_constraint=False)
    name = ExactField(max_length=LABEL_LENGTH)
    key = ExactField(max_length=LABEL_LENGTH, null=True)
    payload_json = UnicodeTextField()
    types_json = UnicodeTextField(null=True)
    sent_at = InstantField()
    received_at = InstantField(null=True)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="chronis_message_once")]


class ChildNote(models.Model):
    """What a worker has yet to do about the children of one gather.

    Whoever ends a child only inserts one of these, and so never waits for the parent's lock.
    """

    id = models.BigAutoField(primary_key=True)
    step = ExactField(max_length=STEP_ID_LENGTH)
    ended = models.IntegerField(null=True)  # How many have ended. NULL says to count those that are left.
    freed = models.IntegerField(default=0)  # How many of those had had their turn.
    stop_from = models.IntegerField(null=True)  # If set, it says instead to stop the children from this position on.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
