"""Keeping a worker off a database that belongs to another environment, as a copy of production's does.

A database that has a name belongs to those who have that name. Any other belongs to the site that has its SECRET_KEY
or its address. Either can change by itself, but a copy that is used by another site has neither.
"""

import os
import secrets
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.crypto import salted_hmac

from django_chronis.errors import SchedulerError
from django_chronis.models.environment import ONLY_ROW, Environment
from django_chronis.store.store import Store

_DEFAULT_PORTS = {"postgresql": 5432, "mysql": 3306}


class WrongEnvironment(SchedulerError):
    pass


def stored_mark(store: Store) -> Environment | None:
    return store.all(Environment).filter(id=ONLY_ROW).first()


def own_mark(store: Store, ours: str | None) -> dict[str, str]:
    """The columns that this process can fill."""
    mark = {} if ours is None else {"name": ours}
    if keys := _site_keys(store):
        mark |= {"key_digest": _digest(secrets.token_hex(16), keys[0]), "address": _address(store)}
    return mark


def mark_or_refuse(store: Store, ours: str | None) -> None:
    """Mark the database, or bring its mark up to date. Raises WrongEnvironment if it has another's."""
    marked, own, rows = stored_mark(store), own_mark(store, ours), store.all(Environment)
    if own and marked is None:
        store.atomically(lambda: rows.bulk_create([Environment(id=ONLY_ROW, **own)], ignore_conflicts=True))
        marked = stored_mark(store)  # Another worker may have been first.
    elif marked and not _refusal(store, marked, ours) and _is_outdated(store, marked, ours):
        unchanged = rows.filter(name=marked.name, key_digest=marked.key_digest)
        store.atomically(lambda: unchanged.update(**own))
        marked = stored_mark(store)
    if refusal := _refusal(store, marked, ours):
        raise WrongEnvironment(refusal)


def why_refused(store: Store, ours: str | None) -> str | None:
    """Why a worker of that environment may not use the database, if it may not."""
    return _refusal(store, stored_mark(store), ours)


def _refusal(store: Store, marked: Environment | None, ours: str | None) -> str | None:
    if marked is None:
        return None
    if marked.name is None:
        return _why_a_copy(store, marked)
    if marked.name == ours:
        return None
    program = "agent-scheduler" if store.private else "manage.py chronis"
    setting = "CHRONIS['ENVIRONMENT']" + (" (outside a site, $CHRONIS_ENVIRONMENT)" if store.private else "")
    return (
        f"The database belongs to the environment {marked.name!r}, but {setting} is "
        f"{'not set' if ours is None else repr(ours)}, so nothing is run. "
        f"If the database is a copy, take it over with `{program} claim-database`."
    )


def _why_a_copy(store: Store, marked: Environment) -> str | None:
    keys = _site_keys(store)
    if not (keys and marked.key_digest) or marked.address == _address(store):
        return None
    if any(_has_key(marked, key) for key in keys):
        return None
    # Without the addresses: owners read this too, through `explain` and the agent tools.
    return (
        "The database looks like a copy of another environment's: it was last used with another SECRET_KEY, and at "
        "another host, port or name. So nothing is run. Take a copy over with `manage.py chronis claim-database`. "
        "If it is this site's own database, add --keep-running."
    )


def _is_outdated(store: Store, marked: Environment, ours: str | None) -> bool:
    if marked.name != ours:
        return True
    keys = _site_keys(store)
    return bool(keys) and not (marked.address == _address(store) and _has_key(marked, keys[0]))


def _site_keys(store: Store) -> list[str | bytes]:
    """The present key first. There are none where the keys say nothing about whose the database is."""
    # A test runner gives the mail module an outbox. Its database is new, and a fixture may bring any mark into it.
    if store.private or hasattr(sys.modules.get("django.core.mail"), "outbox"):
        return []
    try:
        return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    except ImproperlyConfigured:  # A script's settings need no key.
        return []


def _has_key(marked: Environment, key: str | bytes) -> bool:
    stored: str = marked.key_digest or ""
    return stored == _digest(stored.partition("$")[0], key)


def _digest(salt: str, key: str | bytes) -> str:
    return f"{salt}${salted_hmac('django_chronis.environment', salt, key, algorithm='sha256').hexdigest()}"


def _address(store: Store) -> str:
    connection = store.connection
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return ascii(os.path.realpath(database["NAME"]))[1:-1]  # A path may hold bytes that no column takes.
    options = database["OPTIONS"]  # They may name the server instead, or a file that does.
    host = database["HOST"] or options.get("host") or options.get("service") or options.get("read_default_file")
    port = database["PORT"] or options.get("port") or _DEFAULT_PORTS.get(connection.vendor)
    return f"{host or 'localhost'}:{port}/{database['NAME']}"
