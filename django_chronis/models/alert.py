"""What alerts are made from. Neither table has a foreign key, so whatever deletes a schedule need not know of them."""

from enum import StrEnum

from django.db import models

from django_chronis.models.schema import ExactField, InstantField, SparseIndex, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH

SUBJECT_LENGTH = 2 * LABEL_LENGTH + 10
MOST_NAMED = 10  # Of the schedules that one alert counts.
LOCK = "lock"  # The id of the Incident row that is the alerts' lock.
ID_PREFIX = "alert_"  # Of the runs that deliver alerts, which are thus one range of the primary key.
ALERTS = models.Q(id__range=(ID_PREFIX, f"{ID_PREFIX}~"))  # Unlike `startswith`, it uses the index everywhere.
TARGET_PREFIX = "scheduler.alert."  # Of a channel, which is the target of its alerts.


class Problem(StrEnum):
    FAILED = "failed"
    MISSED = "missed"
    OVERDUE = "overdue"
    SLOW = "slow"
    BROKEN = "broken"
    HOLIDAYS = "holidays"
    RECOVERED = "recovered"


class Notice(models.Model):
    """A problem, written in the transaction that caused it. It is deleted once it has been added to an Incident."""

    id = models.BigAutoField(primary_key=True)
    problem = models.CharField(max_length=16)
    subject = ExactField(max_length=SUBJECT_LENGTH)  # A repeating schedule, or all the one-shots of a function.
    schedule_id = models.BigIntegerField(null=True)  # Set for a repeating schedule.
    count = models.BigIntegerField(default=1)
    named_json = UnicodeTextField()  # The first few of the schedules that it counts.
    at = InstantField()

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()


class Incident(models.Model):
    """One problem of one subject, from its first notice until a while after it is over.

    A row with no problem is a lock, or holds in `told_at` when something was last sent.
    """

    id = ExactField(primary_key=True, max_length=SUBJECT_LENGTH + 20)  # The problem, a colon and the subject.
    problem = models.CharField(max_length=16, null=True)
    schedule_id = models.BigIntegerField(null=True)
    count = models.BigIntegerField(default=0)
    named_json = UnicodeTextField(default="[]")
    seen_at = InstantField(null=True)  # When the problem last occurred.
    due_at = InstantField(null=True)  # When to tell of it. NULL while there is nothing new to tell.
    told_at = InstantField(null=True)
    recovered_at = InstantField(null=True)
    relapsed = models.BooleanField(default=False)  # It came back soon after a recovery.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [SparseIndex(fields=["due_at"], present="due_at", name="chronis_untold")]
