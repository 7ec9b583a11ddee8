"""The schedulers that can be imported from."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from django_chronis import values
from django_chronis.errors import SchedulerError
from django_chronis.importers import celery_beat, crontab, django_q
from django_chronis.importers.tables import Row
from django_chronis.importers.translation import Translation
from django_chronis.operations import Caller


class Source(Protocol):
    def name_of(self, row: Row, /) -> str: ...
    def translate(self, row: Row, now: datetime, /) -> Translation:
        """Raises LeftBehind, or InvalidScheduleError if the row cannot be carried over."""


SOURCES: dict[str, Source] = {"celery-beat": celery_beat, "django-q": django_q, "crontab": crontab}
_IN_SITE: dict[str, Callable[[], list[Row]]] = {"celery-beat": celery_beat.read, "django-q": django_q.read}


def open_source(
    caller: Caller, source: str, text: str | None, project: str | None
) -> tuple[Caller, Source, dict[str, Row]]:
    """The caller to import as, and the source's rows by the id of their job. `text` is a crontab's.

    A row's key is in that id, so that a second import knows the job whatever it has been renamed to.
    """
    reader = SOURCES[values.choice("The source", source, SOURCES)]
    if caller.store.private:
        raise SchedulerError(f"Importing reads a site's own tables. Run: manage.py chronis import-from {source}")
    if source in _IN_SITE and text is not None:
        raise SchedulerError(f"import-from {source} reads the site's settings and tables. Leave the file out.")
    if source in _IN_SITE and project is not None:
        raise SchedulerError(
            f"--project picks among a crontab's lines, and {source} has only this site's. Leave it out."
        )
    if source not in _IN_SITE and text is None:
        raise SchedulerError("Name the file, or pipe it in: crontab -l | manage.py chronis import-from crontab -")
    rows = _IN_SITE[source]() if text is None else crontab.read(text, project)
    caller = replace(caller, name=f"import-from {source}", accepts_unregistered=True)
    return caller, reader, {f"{source}-{row['id']}": row for row in rows}
