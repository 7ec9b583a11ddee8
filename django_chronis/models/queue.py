from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.models.lanes import Lane
from django_chronis.models.schema import ExactField, InstantField, UnicodeCharField, UnicodeTextField
from django_chronis.statuses import Kind
from django_chronis.storable import LABEL_LENGTH

EVERYTHING = "*"


class QueuePause(models.Model):
    """One pause of a queue. Claims pass its lanes over while it lasts. It is kept afterwards, for the slots in it."""

    id = models.BigAutoField(primary_key=True)
    queue = ExactField(max_length=LABEL_LENGTH)  # Or EVERYTHING, rules included.
    paused_at = InstantField()
    paused_until = InstantField(null=True)
    reason = UnicodeTextField()
    door = models.CharField(max_length=32)  # These are as in Change.
    actor = UnicodeCharField(max_length=LABEL_LENGTH, null=True)
    resume_door = models.CharField(max_length=32, null=True)
    resume_actor = UnicodeCharField(max_length=LABEL_LENGTH, null=True)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()

    def lasts(self, now: datetime) -> bool:
        return self.paused_until is None or self.paused_until > now


class Queue(QueuePause):
    """Stores nothing. The admin links only to models, so the page of queues has to be one."""

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("queue")
        verbose_name_plural = _("queues")
        default_permissions = ()


def lasting(now: datetime) -> models.Q:
    return models.Q(paused_until=None) | models.Q(paused_until__gt=now)


def in_paused_queue(now: datetime) -> models.Q:
    """As a filter on schedules."""
    paused = QueuePause._base_manager.filter(lasting(now))
    own = models.Q(kind=Kind.JOB.value, queue__in=paused.values("queue"))
    return own | models.Q(models.Exists(paused.filter(queue=EVERYTHING)))


def pauses_over(lane: Lane | None, pauses: Iterable[QueuePause]) -> Iterator[QueuePause]:
    """A rule is in no queue but EVERYTHING, and an alert not even in that."""
    if lane and not (lane.manual or lane.is_for_alerts):
        yield from (each for each in pauses if each.queue in (lane.queue, EVERYTHING))
