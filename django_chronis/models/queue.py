from datetime import datetime

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.db.storable import LABEL_LENGTH
from django_chronis.models.schema import ExactField, InstantField, UnicodeTextField

EVERYTHING = "*"


class Queue(models.Model):
    """A queue has a row only from when it is paused until its schedules have been released."""

    name = ExactField(_("name"), primary_key=True, max_length=LABEL_LENGTH)  # Or EVERYTHING, rules included.
    paused_at = InstantField()
    paused_until = InstantField(null=True)
    reason = UnicodeTextField()
    released_through = models.BigIntegerField(default=0)  # The id of the last schedule that was released.

    class Meta:
        app_label = "django_chronis"
        verbose_name = _("queue")
        verbose_name_plural = _("queues")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.name)

    def is_paused(self, now: datetime) -> bool:
        return self.paused_until is None or self.paused_until > now
