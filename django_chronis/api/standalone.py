"""A store outside the site's DATABASES: opening it, and keeping its tables up to date."""

import copy
import itertools
import os
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from django.core.files import locks
from django.db import DatabaseError, Error
from django.db.utils import ConnectionHandler

from django_chronis import migrations
from django_chronis.api.database_urls import SQLITE, database_settings
from django_chronis.db.store import Store
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule

_APP = "django_chronis"
_RECORD = "django_migrations"
_ADOPTED = ("agent_scheduler", "adopted")  # Kept among the migrations: it too must happen exactly once.
_OLDER_COLUMNS = {
    "rules": {"id", "title", "schedule_kind", "next_fire_at", "payload_json", "enabled", "created_at", "updated_at"},
    "runs": {"id", "rule_id", "scheduled_for", "fired_at", "status", "event_json"},
}
_SMALLEST_DATABASE = 512  # Bytes. SQLite takes a file of one byte for an empty one, and overwrites it.
_numbers = itertools.count(1)


@dataclass(frozen=True)
class _Survey:
    unapplied: list[str]
    to_adopt: bool  # It has the tables of the older agent-scheduler program, and they have not been copied.
    foreign: bool  # It has only the tables of some other program.


def open_store(url: str, *, durable: bool = True, migrate: bool = False) -> Store:
    """A SQLite file is made and migrated as needed; a server, or another program's file, only if asked to `migrate`.

    Raises SchedulerError, having changed nothing, for a store that cannot be used.
    """
    database = database_settings(url, durable=durable)
    path = Path(database["NAME"]) if database["ENGINE"] == SQLITE else None
    store = Store(f"chronis_private_{next(_numbers)}", ConnectionHandler({"default": database}))
    try:
        if path:
            _open_file(store, path, migrate)
        elif unapplied := _survey(store).unapplied:
            if not migrate:
                raise SchedulerError("The database lacks this release's tables. Run: agent-scheduler --db URL migrate")
            _migrate(store, unapplied)
    except (Error, OSError, TypeError) as error:  # mysqlclient raises TypeError for an unknown option in the URL.
        store.disconnect()
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise SchedulerError(f"The {f'store {path}' if path else 'database'} cannot be opened: {cause}.") from error
    except SchedulerError:
        store.disconnect()
        raise
    return store


def _open_file(store: Store, path: Path, migrate: bool) -> None:
    if not path.exists():
        _create(path)
    if not path.is_file():
        raise SchedulerError(f"{path} is not a file. Name the store's own file, as in {path / 'scheduler.sqlite3'}.")
    try:
        survey = None if 0 < path.stat().st_size < _SMALLEST_DATABASE else _survey(store)
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlite_errorname", None) != "SQLITE_NOTADB":
            raise
        survey = None
    if survey is None:
        raise SchedulerError(f"{path} is not a scheduler store, nor any SQLite database. Choose another path.")
    if survey.foreign and not migrate:
        raise SchedulerError(
            f"{path} is another program's database, not a scheduler store. Choose another path, "
            "or add the tables to it with: agent-scheduler --db PATH migrate"
        )
    if survey.unapplied or survey.to_adopt:
        with _alone(path):
            _upgrade_file(store)


def _create(path: Path) -> None:
    """Payloads are private. SQLite gives its side files the mode of the main one."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(0o700, exist_ok=True)
    # Only ever a new file: closing a descriptor of one that this process has open would drop SQLite's locks.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    descriptor = os.open(f"{path}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        locks.lock(descriptor, locks.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _upgrade_file(store: Store) -> None:
    survey = _survey(store)  # Again: another process may have done it while this one waited.
    if survey.unapplied:
        if not survey.foreign:  # Another program's file keeps the mode that its program chose.
            with store.connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode = WAL")
        _migrate(store, survey.unapplied)
    if survey.to_adopt:
        from django.db.migrations.recorder import MigrationRecorder

        from django_chronis.transfer.adoption import adopt

        def adopt_once() -> None:
            adopt(store)
            MigrationRecorder(store.connection).record_applied(*_ADOPTED)

        store.atomically(adopt_once)


def _survey(store: Store) -> _Survey:
    """Only reads. Without Django's recorder, whose imports would slow every command."""
    connection = store.connection
    with connection.cursor() as cursor:
        tables = set(connection.introspection.table_names(cursor))
        done: set[tuple[str, str]] = set()
        if _RECORD in tables:
            cursor.execute(f"SELECT app, name FROM {_RECORD} WHERE app IN (%s, %s)", [_APP, _ADOPTED[0]])
            done = set(cursor.fetchall())
    applied, known = {name for app, name in done if app == _APP}, _known()
    if applied - set(known):
        raise SchedulerError("The store was written by a newer release of django-chronis. Upgrade to open it.")
    to_adopt = connection.vendor == "sqlite" and _ADOPTED not in done and _is_older(store, tables)
    foreign = bool(tables - {_RECORD}) and Schedule._meta.db_table not in tables and not to_adopt
    return _Survey([name for name in known if name not in applied], to_adopt, foreign)


def _is_older(store: Store, tables: set[str]) -> bool:
    def columns(table: str) -> set[str]:
        with store.connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {table} LIMIT 0")
            return {column[0] for column in cursor.description}

    return all(table in tables and wanted <= columns(table) for table, wanted in _OLDER_COLUMNS.items())


def _known() -> list[str]:
    return sorted(each.name for each in pkgutil.iter_modules(migrations.__path__) if not each.name.startswith("_"))


def _migrate(store: Store, unapplied: list[str]) -> None:
    """By hand, since Django's own way needs the app installed and lets the site's routers skip tables."""
    from django.db.migrations.recorder import MigrationRecorder
    from django.db.migrations.state import ProjectState

    from django_chronis.migrations._instants import make_applicable

    connection, state = store.connection, ProjectState()
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    for name in _known():
        migration = import_module(f"{migrations.__name__}.{name}").Migration(name, _APP)
        make_applicable(migration)
        if name not in unapplied:
            migration.mutate_state(state, preserve=False)
            continue
        migration.operations = [copy.copy(operation) for operation in migration.operations]
        for operation in migration.operations:
            operation.allow_migrate_model = lambda alias, model: model._meta.can_migrate(connection)
        with connection.schema_editor(atomic=migration.atomic) as editor:
            if atomic := connection.features.can_rollback_ddl:
                recorder.record_applied(_APP, name)  # First, so that SQLite waits for its write lock before it reads.
            state = migration.apply(state, editor)
        if not atomic:
            recorder.record_applied(_APP, name)
