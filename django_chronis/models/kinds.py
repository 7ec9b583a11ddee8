"""The two kinds of schedule, as the admin and its permissions see them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.models.schedule import Schedule, ScheduleQuerySet


class _OfKind(models.Manager["Schedule"]):
    def get_queryset(self) -> ScheduleQuerySet:
        return ScheduleQuerySet(self.model, using=self._db).filter(kind=self.model._meta.model_name)


class Job(Schedule):
    """A schedule that calls a registered function."""

    objects = _OfKind()  # type: ignore[misc]

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        permissions = [("operate_job", "Can pause, resume, snooze, run and cancel job")]


class Rule(Schedule):
    """A schedule that emits an inert event."""

    objects = _OfKind()  # type: ignore[misc]

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("rule")
        verbose_name_plural = _("rules")
        permissions = [("operate_rule", "Can pause, resume, snooze, fire and cancel rule")]
