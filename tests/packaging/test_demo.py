import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.processes import ROOT, wait_until

pytestmark = pytest.mark.once
DEMO = [sys.executable, "-m", "example_project.demo", "--port"]


@pytest.fixture
def folder(tmp_path):
    """The demo keeps its database beside the example site, so it runs from a copy."""
    shutil.copytree(ROOT / "example_project", tmp_path / "example_project")
    return tmp_path


@contextmanager
def running(folder, **env):
    """Gives the lines that the demo prints, once a job has run, and ends it with Ctrl-C."""
    log = folder / "log"
    with log.open("w") as output:
        demo = subprocess.Popen([*DEMO, "0"], cwd=folder, env=os.environ | env, stdout=output, stderr=output)
    try:
        wait_until(lambda: " succeeded " in log.read_text() or demo.poll() is not None)
        assert demo.poll() is None, log.read_text()
        yield dict(re.findall(r"^  (\w+): +(\S+)$", log.read_text(), re.MULTILINE))
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    finally:
        demo.kill()
        demo.wait()


def test_the_demo_runs_jobs_until_ctrl_c_and_its_login_outlasts_a_restart(folder):
    real_database, browser = folder / "real.sqlite3", build_opener(HTTPCookieProcessor(), ProxyHandler({}))
    with running(folder, DATABASE_URL=f"sqlite:///{real_database}") as shown:
        with browser.open(shown["Admin"]) as page:
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.read().decode())[1]
        form = {"username": shown["Username"], "password": shown["Password"], "csrfmiddlewaretoken": token}
        with browser.open(page.url, urlencode(form).encode()) as page:
            assert "/login/" not in page.url
    assert not real_database.exists()
    with running(folder) as again, browser.open(again["Reminders"]) as page:
        assert (again["Password"], "Remind me" in page.read().decode()) == (shown["Password"], True)
        with browser.open(again["Orders"]) as orders:
            assert "Place order" in orders.read().decode()


def test_no_worker_can_write_between_a_read_and_a_write_of_the_site(folder):
    """That is what fails the site's write with "database is locked"."""
    script = "from django.db import transaction\nwith transaction.atomic(): print(flush=True); input()"
    command = [sys.executable, "-m", "django", "shell", "-v0", "--settings=example_project.settings", "-c", script]
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    with subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as site:
        site.stdout.readline()
        with closing(sqlite3.connect(folder / "example.sqlite3", timeout=0)) as worker:
            worker.execute("SELECT * FROM sqlite_master")
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                worker.execute("BEGIN IMMEDIATE")
        site.communicate(b"\n")


def test_a_port_that_is_taken_is_named_with_the_mend(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = subprocess.run([*DEMO, str(port)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(rf"Cannot listen on 127\.0\.0\.1:{port} .* make demo PORT=\d+\n", done.stderr)


def test_make_demo_installs_the_extras_that_its_pages_point_to(tmp_path):
    planned = subprocess.run(["make", "-n", "demo", f"VENV={tmp_path}"], cwd=ROOT, capture_output=True, text=True)
    assert '--editable ".[holidays,metrics]"' in planned.stdout
