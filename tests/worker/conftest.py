"""Fixtures for the tests of a worker."""

import pytest

from django_chronis.db.row_access import Rows


@pytest.fixture
def runs_read(monkeypatch):
    counts, read = [], Rows.unfinished_runs

    def counting(self, ranges):
        found = read(self, ranges)
        counts.append(len(found))
        return found

    monkeypatch.setattr(Rows, "unfinished_runs", counting)
    return counts
