import logging
import shutil

import pytest

from tests.cli.programs import InSite, Standalone


@pytest.fixture(autouse=True)
def _log_level():
    """The commands that take events set it for the rest of their process."""
    logger = logging.getLogger("django_chronis")
    level, handlers = logger.level, logger.handlers[:]
    yield
    logger.setLevel(level)
    logger.handlers = handlers


@pytest.fixture
def standalone(tmp_path_factory, django_db_blocker):
    """Call it with a path or URL for `agent-scheduler --db` that."""
    made = []

    def make(db):
        made.append(Standalone(db, tmp_path_factory.mktemp("processes")))
        return made[-1]

    with django_db_blocker.unblock():
        yield make
    for process in (process for each in made for process in each.processes):
        process.popen.kill()
        process.popen.wait()


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory, django_db_blocker):
    path = tmp_path_factory.mktemp("empty") / "store.sqlite3"
    with django_db_blocker.unblock():
        Standalone(path, None)("migrate")
    return path


@pytest.fixture
def cli(standalone, empty_store, tmp_path):
    """`agent-scheduler` on an empty SQLite store."""
    return standalone(shutil.copy(empty_store, tmp_path / "store.sqlite3"))


@pytest.fixture
def chronis(db):
    """`manage.py chronis` on the database under test."""
    return InSite()
