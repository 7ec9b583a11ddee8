from django.apps import AppConfig
from django.core import checks
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

from django_chronis.api.polling import scheduler
from django_chronis.registry.discovery import discover_tasks


class ChronisConfig(AppConfig):
    name = "django_chronis"
    verbose_name = _("Scheduler")

    def ready(self) -> None:
        checks.register(_check, "chronis")
        autodiscover_modules("jobs")
        discover_tasks(scheduler._registry)


def _check(**kwargs: object) -> list[checks.CheckMessage]:
    from django_chronis.checks import (
        check_site,  # Late: it loads the engine, which most processes never need.
    )

    return check_site()
