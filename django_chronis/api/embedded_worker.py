"""Starting a worker inside a program that has other things to do, such as migrating or serving requests."""

import os
from functools import cache

from django.apps import apps

from django_chronis.db.store import Store
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger
from django_chronis.worker.process import WorkerProcess

_WHILE_LOADING = (
    "The scheduler was not started. %s. start() was called while Django was loading its apps, as in "
    "AppConfig.ready(), so every management command calls it too. Remove that call and run manage.py run_scheduler, "
    "or move it to wsgi.py."
)
_inherited_pools: list[object] = []  # Kept, since collecting one would close connections that the parent uses.


def start_worker(worker: WorkerProcess, store: Store) -> None:
    """Raises SchedulerError if the database is unfit, but only warns while apps load: the mend is a command."""
    try:
        worker.start()
    except SchedulerError as error:
        if apps.ready:
            raise
        logger.warning(_WHILE_LOADING, str(error).rstrip("."))
    finally:
        _release_connection(store)
    if store.connection.vendor == "postgresql" and store.connection.settings_dict["OPTIONS"].get("pool"):
        _give_forks_their_own_pools()


def _release_connection(store: Store) -> None:
    """A fork would share this thread's connection, and each process would read the other's answers."""
    connection = store.connection
    if connection.autocommit and not connection.in_atomic_block:
        store.disconnect()


@cache
def _give_forks_their_own_pools() -> None:
    """Jobs fill Django's pool at any time, so closing it now would not be enough."""
    from django.db.backends.postgresql.base import DatabaseWrapper  # The one backend with a pool.

    pools: dict[str, object] = getattr(DatabaseWrapper, "_connection_pools", {})

    def forget() -> None:
        _inherited_pools.extend(pools.values())
        pools.clear()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=forget)
