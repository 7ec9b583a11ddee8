import json
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.models.capabilities import Capabilities
from django_chronis.models.schema import ExactField, InstantField, UnicodeCharField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH


class WorkerQuerySet(models.QuerySet["Worker"]):
    def present(self) -> Self:
        """Neither stopped nor declared lost, though the lease may have run out."""
        return self.filter(ended_at=None)

    def live(self, now: datetime) -> Self:
        return self.present().filter(lease_until__gte=now)

    def polling(self, now: datetime) -> "list[Worker]":
        return [each for each in self.live(now).order_by("started_at") if each.is_polling(now)]


class Worker(models.Model):
    """One scheduler process, and its lease on the runs that it has claimed."""

    id = ExactField(_("id"), primary_key=True, max_length=LABEL_LENGTH)
    host = UnicodeCharField(_("host"), max_length=255)
    pid = models.IntegerField(_("process"))
    concurrency = models.IntegerField(_("concurrency"))
    poll_interval = models.FloatField()
    lease = models.FloatField()
    offer_json = UnicodeTextField()
    problem = UnicodeTextField(_("problem"), null=True)
    started_at = InstantField(_("started"))
    polling_since = InstantField(null=True)  # With no break. NULL once it is shutting down.
    polled_at = InstantField(_("last poll"))
    lease_until = InstantField()
    ended_at = InstantField(_("ended"), null=True)
    started_through = models.BigIntegerField(null=True)  # No reserved run with a higher ticket has begun.
    lost = models.BooleanField(default=False)

    objects: ClassVar[WorkerQuerySet] = WorkerQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        app_label = "django_chronis"
        verbose_name = _("worker")
        verbose_name_plural = _("workers")
        default_permissions = ("view",)
        indexes = [models.Index(fields=["ended_at"], name="chronis_worker_ended")]

    def __str__(self) -> str:
        return str(self.id)

    @cached_property
    def capabilities(self) -> Capabilities:
        return Capabilities.from_dict(json.loads(self.offer_json))

    def is_polling(self, now: datetime) -> bool:
        """Whether its loop has turned lately, and not only the thread that renews its lease."""
        silence = (now - self.polled_at).total_seconds()
        return self.polling_since is not None and silence <= self.poll_interval + self.lease
