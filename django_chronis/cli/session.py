"""One run of a command: the store that it works on, and how its errors reach the user."""

import getpass
import os
from argparse import Namespace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from django.core.exceptions import ImproperlyConfigured

from django_chronis.api import polling
from django_chronis.api.storage import DatabaseStorage, set_up_django
from django_chronis.cli.output import Console, Failure
from django_chronis.cli.refusals import worded
from django_chronis.errors import SchedulerError, shown

if TYPE_CHECKING:
    from django_chronis.operations import Caller


class Session:
    """`db` is the path or URL of a standalone store. None means the site's database."""

    def __init__(self, options: Namespace, console: Console, db: str | None) -> None:
        self.options, self.console, self.db = options, console, db
        console.tables = options.output == "table"

    @cached_property
    def scheduler(self) -> polling.PollingScheduler:
        if self.db is None:
            return polling.scheduler
        return polling.PollingScheduler(DatabaseStorage(url=self.db), lock_ttl_seconds=_lease())

    @cached_property
    def caller(self) -> "Caller":
        return self.scheduler.gateway.caller(name="cli", actor=_user(), warn=self.console.warn)

    def run(self) -> None:
        """Raises Failure."""
        from django.db import Error

        if self.console.stdout is None:
            raise Failure("Standard output is closed. Open it, or send it to /dev/null.")
        module, _, name = self.options.handler.partition(".")
        try:
            set_up_django(standalone=self.db is not None)  # The commands' modules import the models.
            getattr(import_module(f"django_chronis.cli.{module}"), name)(self)
        except BrokenPipeError:
            raise Failure("") from None
        except SchedulerError as error:
            raise Failure(worded(error, self.options)) from error
        except (ImproperlyConfigured, OSError) as error:
            raise Failure(error) from error
        except Error as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            mend = " If the tables are missing, run: manage.py migrate" if self.db is None else ""
            raise Failure(f"The database cannot be used: {cause}.{mend}") from error
        finally:
            if self.db is not None and "caller" in vars(self):
                # The last to close folds SQLite's side files into the one file that people copy.
                self.caller.store.disconnect()


def _lease() -> float | None:
    text = os.environ.get("CHRONIS_LEASE", "").strip()
    try:
        if not text or 0 < float(text) <= 86400:
            return float(text) if text else None
    except ValueError:
        pass
    raise Failure(f"CHRONIS_LEASE is {shown(text)}. Make it a number of seconds above 0, at most 86400.")


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None
