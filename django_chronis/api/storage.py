"""Where a scheduler keeps its schedules. Nothing is opened until first use."""

import os
import shutil
import tempfile
import threading
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from django_chronis.conf import site_settings, suggestion
from django_chronis.errors import InvalidScheduleError, shown

if TYPE_CHECKING:
    from django_chronis.db.store import Store

_opening = threading.RLock()
_site_stores: dict[str, "Store"] = {}


class DatabaseStorage:
    """One of the site's databases (`using`), or any database by `url` or SQLite path. By default, the site's."""

    def __init__(self, using: str | None = None, url: str | os.PathLike[str] | None = None) -> None:
        if using is not None and url is not None:
            raise InvalidScheduleError("DatabaseStorage takes using or url. Give one of them.")
        if using is not None and (not isinstance(using, str) or "/" in using):
            # Not quoted: a URL may hold a password.
            raise InvalidScheduleError("using takes an alias from DATABASES. Pass a URL or a path as url=.")
        if url is not None and not (isinstance(url, str | os.PathLike) and os.fspath(url).strip()):
            raise InvalidScheduleError(f"url is {shown(url)}. Make it a database URL or the path of a SQLite file.")
        self._using, self._url = using, url
        self._private: Store | None = None

    def _open(self) -> "Store":
        if self._url is None:
            return _site_store(self._using)
        with _opening:
            if self._private is None:
                set_up_django(standalone=True)
                self._private = self._open_private(os.fspath(self._url))
            return self._private

    def _open_private(self, url: str) -> "Store":
        from django_chronis.api.standalone import open_store

        return open_store(url)


class InMemoryStorage(DatabaseStorage):
    """A private SQLite database that is thrown away with this object.

    It is a temporary file: SQLite's in-memory databases cannot be shared between threads.
    """

    def __init__(self) -> None:
        super().__init__(url="temporary")

    def _open_private(self, url: str) -> "Store":
        from django_chronis.api.standalone import open_store

        folder = tempfile.mkdtemp(prefix="chronis-")
        store = open_store(str(Path(folder, "store.sqlite3")), durable=False)
        weakref.finalize(store, _remove, folder, os.getpid())
        return store


def store_of(storage: DatabaseStorage) -> "Store":
    return storage._open()


def _remove(folder: str, pid: int) -> None:
    if os.getpid() == pid:  # Not from a fork that a job made.
        shutil.rmtree(folder, ignore_errors=True)


def set_up_django(*, standalone: bool) -> None:
    """Only a `standalone` store may configure Django, since a site's own settings would be ignored afterwards."""
    if not settings.configured and not os.environ.get("DJANGO_SETTINGS_MODULE"):
        if not standalone:
            raise ImproperlyConfigured(
                "There is no Django site to keep the schedules in. Set DJANGO_SETTINGS_MODULE, or pass "
                "storage_adapter=InMemoryStorage() or DatabaseStorage(url=...) to PollingScheduler."
            )
        chronis = {"ENVIRONMENT": os.environ.get("CHRONIS_ENVIRONMENT", "").strip() or None}
        settings.configure(
            INSTALLED_APPS=["django_chronis"], TIME_ZONE="UTC", USE_I18N=False, LOGGING_CONFIG=None, CHRONIS=chronis
        )
    if not apps.ready and not apps.loading:
        django.setup(set_prefix=False)


def site_alias() -> str:
    from django.db import router

    from django_chronis.models import Schedule

    return site_settings().database or router.db_for_write(Schedule)


def _site_store(using: str | None) -> "Store":
    set_up_django(standalone=False)
    if not apps.is_installed("django_chronis"):
        raise ImproperlyConfigured("Add 'django_chronis' to INSTALLED_APPS, and run manage.py migrate.")
    alias = using or site_alias()
    if alias not in _site_stores:
        from django_chronis.db.store import Store

        if alias not in settings.DATABASES:
            raise ImproperlyConfigured(f"Unknown database alias {alias!r}. {suggestion(alias, settings.DATABASES)}")
        _site_stores.setdefault(alias, Store(alias))
    return _site_stores[alias]
