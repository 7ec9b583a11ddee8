import os
import re
import shutil
import signal
import socket
import subprocess
import sys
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


def test_the_demo_runs_jobs_and_its_login_works_until_ctrl_c(folder):
    log, real_database = folder / "log", folder / "real.sqlite3"
    env = os.environ | {"DATABASE_URL": f"sqlite:///{real_database}"}
    with log.open("w") as output:
        demo = subprocess.Popen([*DEMO, "0"], cwd=folder, env=env, stdout=output, stderr=output)
    try:
        wait_until(lambda: " succeeded " in log.read_text() or demo.poll() is not None)
        assert demo.poll() is None, log.read_text()
        shown = dict(re.findall(r"^  (\w+): +(\S+)$", log.read_text(), re.MULTILINE))
        browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
        with browser.open(shown["Admin"]) as page:
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.read().decode())[1]
        form = {"username": shown["Username"], "password": shown["Password"], "csrfmiddlewaretoken": token}
        with browser.open(page.url, urlencode(form).encode()) as page:
            assert "/login/" not in page.url
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    finally:
        demo.kill()
        demo.wait()
    assert not real_database.exists()


def test_a_port_that_is_taken_is_named_with_the_mend(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = subprocess.run([*DEMO, str(port)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(rf"Cannot listen on 127\.0\.0\.1:{port} .* make demo PORT=\d+\n", done.stderr)
