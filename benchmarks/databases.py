"""Throw-away databases on the servers that the user names."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Database:
    def __init__(self, vendor: str, url: str) -> None:
        self.vendor, self.url = vendor, url
        self._connection = _connect(vendor, url)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def analyze(self, table: str) -> None:
        """The statistics that a server gathers by itself in the time that real work waits to come due."""
        if self.vendor != "sqlite":
            self.rows(f"ANALYZE {'TABLE ' if self.vendor == 'mysql' else ''}{table}")

    def close(self) -> None:
        self._connection.close()


def _connect(vendor: str, url: str) -> Any:
    if vendor == "sqlite":
        return sqlite3.connect(url.removeprefix("sqlite:///"), timeout=30, isolation_level=None)
    if vendor == "postgres":
        import psycopg

        options = "-c timezone=UTC -c statement_timeout=1800s"
        return psycopg.connect(url, autocommit=True, prepare_threshold=None, connect_timeout=10, options=options)
    import MySQLdb

    parts = urlsplit(url)
    login = {"user": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    where = {"host": parts.hostname, "port": parts.port or 3306, "database": parts.path[1:]}
    return MySQLdb.connect(**login, **where, autocommit=True, connect_timeout=10, read_timeout=1800)


def is_local(url: str) -> bool:
    """Lateness compares the server's clock with ours, and the load is no guest's to put on a shared server."""
    parts = urlsplit(url)
    return parts.hostname in LOOPBACK and not parts.query and "," not in parts.netloc.rpartition("@")[2]


@contextmanager
def fresh(vendor: str, server_url: str | None, folder: Path, template: str | None = None) -> Iterator[Database]:
    """On PostgreSQL it can be a copy of a template, to which nobody may be connected."""
    name = f"chronis_benchmark_{secrets.token_hex(4)}"
    if server_url is None:
        with closing(Database(vendor, f"sqlite:///{folder / name}.sqlite3")) as database:
            yield database
        return
    with closing(Database(vendor, server_url)) as server:
        options = "CHARACTER SET utf8mb4" if vendor == "mysql" else f"TEMPLATE {template or 'template1'}"
        server.rows(f"CREATE DATABASE {name} {options}")
        try:
            with closing(Database(vendor, urlsplit(server_url)._replace(path=f"/{name}").geturl())) as database:
                yield database
        finally:
            # On PostgreSQL this is a checkpoint too, so no contender pays for the writes of the one before.
            server.rows(f"DROP DATABASE {name}{' WITH (FORCE)' if vendor == 'postgres' else ''}")


def describe(vendor: str, server_url: str | None) -> str:
    if server_url is None:
        return sqlite3.sqlite_version
    with closing(Database(vendor, server_url)) as server:
        if vendor == "mysql":
            return "-".join(server.value("SELECT version()").split("-")[:2])
        settings = (
            f"{name} {server.value(f'SHOW {name}')}" for name in ("fsync", "synchronous_commit", "shared_buffers")
        )
        return f"{server.value('SHOW server_version').split()[0]} ({', '.join(settings)})"
