from collections.abc import Iterable
from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import pre_migrate
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

from django_chronis.api.polling import scheduler
from django_chronis.registry.discovery import discover_tasks


class ChronisConfig(AppConfig):
    name = "django_chronis"
    verbose_name = _("Scheduler")

    def ready(self) -> None:
        pre_migrate.connect(_before_migrating, sender=self)
        checks.register(_check, "chronis")
        autodiscover_modules("jobs")
        discover_tasks(scheduler.gateway.registry)


def _check(**kwargs: object) -> list[checks.CheckMessage]:
    from django_chronis.checks import (
        check_site,  # Late: it loads the engine, which most processes never need.
    )

    return check_site()


def _before_migrating(plan: Iterable[tuple[Any, bool]] = (), **kwargs: Any) -> None:
    from django_chronis.migrations._instants import make_applicable

    for migration, _backwards in plan:
        make_applicable(migration)
