import pytest
from django.db import connection

from django_chronis import scheduler
from django_chronis.testing import simulate
from tests.processes import Site
from tests.site.journal import Journal

START = "2027-01-04T10:00:00Z"  # A Monday.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def applies(item):
        marker = item.get_closest_marker("databases")
        return marker is None or connection.vendor in marker.args

    for item in items:
        if item.path.parent.name == "timing":  # It is pure.
            item.add_marker(pytest.mark.once)
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(autouse=True)
def journal(tmp_path_factory, monkeypatch):
    """Call it for the entries that the functions in tests/site/jobs.py have written."""
    journal = Journal(tmp_path_factory.mktemp("journal") / "journal")
    monkeypatch.setenv("TEST_JOURNAL", str(journal.path))
    return journal


@pytest.fixture(autouse=True)
def _registry(monkeypatch):
    """What a test registers or declares on the site's scheduler is forgotten after it."""
    registry = scheduler.gateway.registry
    monkeypatch.setattr(registry.functions, "by_name", registry.functions.by_name)
    monkeypatch.setattr(registry.callbacks, "by_name", registry.callbacks.by_name)
    monkeypatch.setattr(registry, "declarations", dict(registry.declarations))


@pytest.fixture
def clock(db):
    with simulate(START) as clock:
        yield clock


@pytest.fixture
def site(transactional_db, tmp_path_factory):
    """Real `manage.py` processes on the test database."""
    site = Site(tmp_path_factory.mktemp("site"))
    yield site
    site.close()
