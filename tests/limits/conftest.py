from contextlib import ExitStack

import pytest

from django_chronis.testing import simulate
from tests.conftest import START


@pytest.fixture
def with_queues(db, settings):
    """Call it with the limits by queue, for a clock whose worker keeps them."""
    with ExitStack() as stack:

        def start(**queues):
            settings.CHRONIS = {"QUEUES": queues}
            return stack.enter_context(simulate(START))

        yield start
