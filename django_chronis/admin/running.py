"""What a run's page says of an attempt that is under way: its progress, and what Stop can do to it."""

from typing import Any

from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from django_chronis.infos import Progress
from django_chronis.models import Run, Schedule

_ONLY_A_REQUEST = _("It runs in a thread, so Stop is only a request. The job must look at run.stopping.")


def facts(run: Run, schedule: Schedule) -> list[tuple[Any, Any]]:
    is_job_running = run.is_running and not schedule.is_rule
    return [
        (_("Progress"), run.progress and progress_bar(run.progress)),
        (_("Times put off"), run.put_off),
        (_("Stop"), is_job_running and run.stop_requested and _("It has been asked to stop.")),
        (_("Stopping"), is_job_running and not run.stoppable and _ONLY_A_REQUEST),
    ]


def progress_bar(progress: Progress) -> str:
    if not progress.total:
        return str(progress)
    return format_html(
        '<progress value="{}" max="{}"></progress> {}', str(progress.done), str(progress.total), progress
    )
