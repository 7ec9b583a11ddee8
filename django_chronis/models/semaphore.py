from django.db import models

from django_chronis.models.lanes import LANE_LENGTH
from django_chronis.models.schema import ExactField, InstantField, SparseIndex, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH

KEY_LENGTH = 2 * LABEL_LENGTH + 10


class Semaphore(models.Model):
    """The recent starts under one limit. The row with the empty key is the lock under which runs are admitted."""

    key = ExactField(primary_key=True, max_length=KEY_LENGTH)
    starts_json = UnicodeTextField(default="[]")  # Pairs of a timestamp and a count, oldest first.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()


class BlockedRun(models.Model):
    """A pending run's place in the line for a lock, or for its owner's share of a queue.

    It has no foreign keys, so that whatever ends or deletes a run need not know of it. A row whose run no longer
    waits is dropped when it reaches the front.
    """

    id = ExactField(primary_key=True, max_length=64)  # The run's.
    key = ExactField(max_length=KEY_LENGTH)
    rank = models.SmallIntegerField()  # Lowest first, so that the index gives the order.
    lane = ExactField(max_length=LANE_LENGTH, null=True)
    since = InstantField()
    unblocked_at = InstantField(null=True)  # From then on a place is kept for it.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [
            models.Index(fields=["key", "rank", "since", "id"], name="chronis_blocked"),
            SparseIndex(fields=["unblocked_at"], present="unblocked_at", name="chronis_unblocked"),
        ]
