"""A store outside the site's DATABASES: opening it, and keeping its tables up to date."""

import copy
import itertools
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from django.core.files import locks
from django.db.utils import ConnectionHandler

from django_chronis import migrations
from django_chronis.errors import SchedulerError
from django_chronis.models.store import Store

_APP = "django_chronis"
_numbers = itertools.count(1)


def open_store(url: str, *, durable: bool = True, migrate: bool = False) -> Store:
    """A SQLite file is made and migrated as needed; a server only if asked to `migrate`."""
    database = _database(url, durable=durable)
    store = Store(f"chronis_private_{next(_numbers)}", ConnectionHandler({"default": database}))
    if not _unapplied(store):
        return store
    if store.connection.vendor == "sqlite":
        with open(f"{database['NAME']}.lock", "a") as lock:
            locks.lock(lock, locks.LOCK_EX)
            _migrate(store)
    elif migrate:
        _migrate(store)
    else:
        raise SchedulerError("The database lacks this release's tables. Run: agent-scheduler --db URL migrate")
    return store


def _database(url: str, *, durable: bool) -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": url}
    if "://" in url:
        import environ

        database = environ.Env.db_url_config(url.replace("mariadb://", "mysql://", 1))
    if database["ENGINE"].endswith("sqlite3"):
        path = Path(database["NAME"]).expanduser().absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        options = {"timeout": 30, **({} if durable else {"init_command": "PRAGMA synchronous = OFF"})}
        database |= {"NAME": str(path), "OPTIONS": options}
    return database


def _unapplied(store: Store) -> list[str]:
    from django.db.migrations.recorder import MigrationRecorder

    applied = {name for app, name in MigrationRecorder(store.connection).applied_migrations() if app == _APP}
    known = sorted(module.name for module in pkgutil.iter_modules(migrations.__path__))
    if applied - set(known):
        raise SchedulerError("The store was written by a newer release of django-chronis. Upgrade to open it.")
    return [name for name in known if name not in applied]


def _migrate(store: Store) -> None:
    """By hand, since Django's own way needs the app installed and lets the site's routers skip tables."""
    from django.db.migrations.recorder import MigrationRecorder
    from django.db.migrations.state import ProjectState

    connection, unapplied, state = store.connection, _unapplied(store), ProjectState()
    if connection.vendor == "sqlite" and unapplied:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode = WAL")
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    for name in sorted(module.name for module in pkgutil.iter_modules(migrations.__path__)):
        migration = import_module(f"{migrations.__name__}.{name}").Migration(name, _APP)
        if name not in unapplied:
            migration.mutate_state(state, preserve=False)
            continue
        migration.operations = [copy.copy(operation) for operation in migration.operations]
        for operation in migration.operations:
            operation.allow_migrate_model = lambda alias, model: model._meta.can_migrate(connection)
        with connection.schema_editor(atomic=migration.atomic) as editor:
            state = migration.apply(state, editor)
            if atomic := connection.features.can_rollback_ddl:
                recorder.record_applied(_APP, name)
        if not atomic:
            recorder.record_applied(_APP, name)
