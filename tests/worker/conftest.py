"""Fixtures for the tests of a worker."""

import pytest

from django_chronis.db.row_access import BatchRows


@pytest.fixture
def runs_read(monkeypatch):
    counts, read = [], BatchRows.unfinished_runs

    def counting(self, ranges):
        found = read(self, ranges)
        counts.append(len(found))
        return found

    monkeypatch.setattr(BatchRows, "unfinished_runs", counting)
    return counts
