"""Which of PostgreSQL's drivers a worker listens with. With the others it only polls."""

from unittest.mock import MagicMock

import pytest

from django_chronis.db.wake_ups import Listener
from django_chronis.dialects.postgresql import PostgreSQL

pytestmark = pytest.mark.once


def store_with(notifies):
    store = MagicMock(dialect=PostgreSQL())
    store.connection.connection.notifies = notifies
    store.connection.connection.info.backend_pid = 7
    store.connection.wrap_database_errors.__exit__.return_value = False
    store.connection.cursor().__enter__().fetchone.return_value = [7]
    return store


@pytest.mark.parametrize("notifies", [[], lambda: iter(["notice"])], ids=["psycopg2", "psycopg 3.1"])
def test_with_a_driver_that_cannot_wait_for_a_while_the_listener_ends_quietly(notifies):
    store = store_with(notifies)
    assert Listener(store, MagicMock()).step() is None
    store.disconnect.assert_called_once()


def test_with_psycopg_3_2_it_listens():
    store = store_with(lambda *, timeout=None, stop_after=None: iter([]))
    assert store.dialect.listen(store.connection) is True
    store.connection.cursor().__enter__().execute.assert_called_with("LISTEN django_chronis")
