import os
import sys

import pytest

from tests.processes import ROOT, Process, database_url


@pytest.fixture
def launch(site, tmp_path):
    """Call it with Python's arguments, for a process that can import from `tmp_path` and has the test database."""

    def start(*arguments, **env):
        usual = {"DJANGO_SETTINGS_MODULE": "tests.site.settings", "DATABASE_URL": database_url()}
        usual |= {"PYTHONPATH": f"{tmp_path}:{ROOT}", "TEST_CHRONIS": '{"POLL_INTERVAL": 0.1}'}
        folder = tmp_path / f"process-{len(site.processes)}"
        site.processes.append(Process([sys.executable, *arguments], os.environ | usual | env, folder))
        return site.processes[-1]

    return start


@pytest.fixture
def with_app(tmp_path):
    """Call it with the files of an app named `extra`, for the variables of a site that has it."""

    def make(**files):
        for name, text in {"__init__": "", **files}.items():
            path = tmp_path / "extra" / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (tmp_path / "extra_site.py").write_text("from tests.site.settings import *\nINSTALLED_APPS += ['extra']\n")
        return {"DJANGO_SETTINGS_MODULE": "extra_site", "PYTHONPATH": f"{tmp_path}:{ROOT}"}

    return make
