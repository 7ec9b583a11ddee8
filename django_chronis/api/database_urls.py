"""From the path or URL of a private store to Django's settings for it.

No message repeats a URL, since it may hold a password.
"""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django_chronis.errors import SchedulerError

SQLITE = "django.db.backends.sqlite3"

_SCHEME = re.compile(r"\s*(?:([a-z][\w+.-]*)://|(postgres|postgresql|mysql|mariadb|sqlite):)", re.IGNORECASE)
# Scheme: the one that django-environ knows it by, which is also the extra's name, and the drivers that will do.
_SERVERS = {
    **dict.fromkeys(("postgres", "postgresql", "psql", "pgsql"), ("postgres", ("psycopg", "psycopg2"))),
    **dict.fromkeys(("mysql", "mariadb"), ("mysql", ("MySQLdb",))),
}
_FORM = "Give a file's path, postgres://user:password@host/name or mysql://user:password@host/name."


def database_settings(address: str, *, durable: bool) -> dict[str, Any]:
    """Raises SchedulerError."""
    if not (match := _SCHEME.match(address)):
        return _sqlite(address, durable)
    if match[2]:
        raise SchedulerError(f"The database URL lacks the // after {match[2]}:. {_FORM}")
    scheme, rest = match[1].lower(), address[match.end() :].rstrip()
    if scheme == "sqlite":
        return _sqlite(_parsed("sqlite", rest)["NAME"] if rest.strip("/") else "", durable)
    if scheme not in _SERVERS:
        raise SchedulerError(f"Schedules cannot be stored in a {scheme}:// database. {_FORM}")
    extra, drivers = _SERVERS[scheme]
    database = _parsed(extra, rest)
    if not database.get("NAME"):
        raise SchedulerError(f"The database URL names no database. {_FORM}")
    if not any(map(_is_installed, drivers)):
        raise SchedulerError(f"A {scheme}:// store needs its driver. Run: pip install 'django-chronis[{extra}]'")
    return database | {"OPTIONS": {"connect_timeout": 10, **database.get("OPTIONS", {})}}


def _is_installed(driver: str) -> bool:
    try:
        return find_spec(driver) is not None
    except ValueError:  # PyMySQL, standing in under this name.
        return True


def _parsed(scheme: str, rest: str) -> dict[str, Any]:
    import environ  # Late: a plain path does without it.

    url = f"{scheme}://{rest}"
    try:
        parts = urlsplit(url)
        # An unescaped / ? or # ends the login early, and part of the password would be taken for the host.
        cut_short = scheme != "sqlite" and "@" in rest and "@" not in parts.netloc and ":" in parts.netloc
        if not cut_short:
            return dict(environ.Env.db_url_config(url))
    except ValueError:
        pass
    raise SchedulerError(
        "The database URL cannot be read. Check its port, and percent-encode any / ? # [ or ] in its password."
    )


def _sqlite(name: str, durable: bool) -> dict[str, Any]:
    if not name.strip() or name == ":memory:" or "\0" in name:
        raise SchedulerError(f"The store {name!r} is not a file, so nothing would be kept. {_FORM}")
    try:
        path = Path(name).expanduser().resolve()
    except RuntimeError as error:
        raise SchedulerError(f"The path {name!r} cannot be followed: {error}") from None
    options = {"timeout": 30, **({} if durable else {"init_command": "PRAGMA synchronous = OFF"})}
    return {"ENGINE": SQLITE, "NAME": str(path), "OPTIONS": options}
