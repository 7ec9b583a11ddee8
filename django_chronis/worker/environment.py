"""Keeping a worker off a database that belongs to another environment, as a copy of production's does."""

from django_chronis.errors import SchedulerError
from django_chronis.models.environment import ONLY_ROW, Environment
from django_chronis.store.store import Store


class WrongEnvironment(SchedulerError):
    pass


def marked_as(store: Store) -> str | None:
    return store.all(Environment).filter(id=ONLY_ROW).values_list("name", flat=True).first()


def mark_or_refuse(store: Store, ours: str | None) -> None:
    """Mark a database that has no mark. Raises WrongEnvironment if it has another's."""
    marked = marked_as(store)
    if marked is None and ours is not None:
        row = Environment(id=ONLY_ROW, name=ours)
        store.atomically(lambda: store.all(Environment).bulk_create([row], ignore_conflicts=True))
        marked = marked_as(store)  # Another worker may have been first.
    if refusal := _refusal(store, marked, ours):
        raise WrongEnvironment(refusal)


def why_refused(store: Store, ours: str | None) -> str | None:
    """Why a worker of that environment may not use the database, if it may not."""
    return _refusal(store, marked_as(store), ours)


def _refusal(store: Store, marked: str | None, ours: str | None) -> str | None:
    if marked is None or marked == ours:
        return None
    program = "agent-scheduler" if store.private else "manage.py chronis"
    setting = "CHRONIS['ENVIRONMENT']" + (" (outside a site, $CHRONIS_ENVIRONMENT)" if store.private else "")
    return (
        f"The database belongs to the environment {marked!r}, but {setting} is "
        f"{'not set' if ours is None else repr(ours)}, so nothing is run. "
        f"If the database is a copy, take it over with `{program} claim-database`."
    )
