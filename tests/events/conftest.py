from contextlib import ExitStack

import pytest

from django_chronis.testing import simulate
from tests.conftest import START
from tests.events.receivers import Endpoint


@pytest.fixture
def with_adapters(db, settings):
    """Call it with the adapters by name, for a clock that drives them."""
    with ExitStack() as stack:

        def start(**adapters):
            settings.CHRONIS = {"ADAPTERS": adapters}
            return stack.enter_context(simulate(START))

        yield start


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    endpoint = Endpoint()
    yield endpoint
    endpoint.close()
