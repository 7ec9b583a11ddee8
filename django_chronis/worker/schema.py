"""Whether a database has been migrated far enough for a worker."""

from django_chronis import models
from django_chronis.errors import SchedulerError
from django_chronis.store.store import Store


def check_migrated(store: Store) -> None:
    """Raises SchedulerError, with the command to run."""
    needed = {getattr(models, name)._meta for name in models.__all__}
    if not {each.db_table for each in needed if each.managed} <= set(store.connection.introspection.table_names()):
        which = "" if store.alias == "default" else f" --database {store.alias}"
        raise SchedulerError(f"The scheduler's tables are missing. Run: manage.py migrate{which}")
