"""The connections of a worker's own threads, which must never wait behind its jobs or on a dead link."""

import os
import socket
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

_CONNECT_SECONDS = 10
_descriptors: WeakKeyDictionary[BaseDatabaseWrapper, int] = WeakKeyDictionary()


def dedicate_connection(shared: BaseDatabaseWrapper) -> BaseDatabaseWrapper:
    """Give this thread a connection to the same database that takes no place in Django's pool."""
    options = {name: value for name, value in shared.settings_dict["OPTIONS"].items() if name != "pool"}
    if shared.vendor != "sqlite":
        options.setdefault("connect_timeout", _CONNECT_SECONDS)
    own = connections[shared.alias] = type(shared)({**shared.settings_dict, "OPTIONS": options}, shared.alias)
    if shared.vendor != "sqlite":
        own.get_new_connection = partial(_connect, own)  # type: ignore[method-assign]
    return own


def _connect(connection: BaseDatabaseWrapper, parameters: dict[str, Any]) -> Any:
    link = type(connection).get_new_connection(connection, parameters)
    # Noted now, since mysqlclient will not tell another thread while a query waits.
    with suppress(AttributeError):  # Not every driver has it.
        _descriptors[connection] = link.fileno()
    return link


def interrupt(connection: BaseDatabaseWrapper) -> bool:
    """From another thread, make a query that waits for the server fail now. False if there is no socket."""
    # Closing the connection would wait for the driver's lock, and a cancel request for the same dead link.
    if connection.connection is not None and (descriptor := _descriptors.get(connection)) is not None:
        with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as link:
            link.shutdown(socket.SHUT_RDWR)
            return True
    return False
