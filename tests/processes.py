"""Real processes for tests, and waiting on what they do."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote

from django.db import connection

ROOT = Path(__file__).resolve().parent.parent


def wait_until(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting after {seconds} s."
        time.sleep(0.02)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def freeze(worker):
    """Between its queries: frozen inside one, even a read, it would keep SQLite from taking any write."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN EXCLUSIVE" if connection.vendor == "sqlite" else "BEGIN")
        worker.send(signal.SIGSTOP)
        os.waitid(os.P_PID, worker.pid, os.WSTOPPED | os.WNOWAIT)
        cursor.execute("COMMIT")


def database_url():
    """The test database, as another process would be given it."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"sqlite:///{database['NAME']}"
    login = quote(database["USER"]) + (f":{quote(database['PASSWORD'])}" if database["PASSWORD"] else "")
    port = f":{database['PORT']}" if database["PORT"] else ""
    return f"{connection.vendor}://{login}@{database['HOST']}{port}/{database['NAME']}"


class Process:
    def __init__(self, command, env, folder, stderr=None):
        folder.mkdir()
        self._out, self._err = folder / "stdout", folder / "stderr"
        self._err.touch()
        with self._out.open("w") as out, (stderr or self._err).open("w") as err:
            self.popen = subprocess.Popen(command, env=env, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        self.pid = self.popen.pid

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def send(self, number):
        self.popen.send_signal(number)

    def wait(self, seconds=60):
        return self.popen.wait(seconds)

    def stop(self):
        """Returns the exit status after SIGTERM."""
        self.send(signal.SIGTERM)
        return self.wait()


class Site:
    """Starts management commands of the test site on the test database. `close` kills what is left."""

    def __init__(self, folder):
        self._folder = folder
        self.processes = []

    def start(self, *arguments, env=None, prefix=(), stderr=None, **chronis):
        """Keywords are CHRONIS settings."""
        environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "tests.site.settings",
            "DATABASE_URL": database_url(),
            "TEST_CHRONIS": json.dumps({"POLL_INTERVAL": 0.1, **chronis}),
            **(env or {}),
        }
        command = [*prefix, sys.executable, "-m", "django", *arguments]
        self.processes.append(Process(command, environment, self._folder / f"process-{len(self.processes)}", stderr))
        return self.processes[-1]

    def worker(self, *arguments, **options):
        """A `run_scheduler` that has begun to poll."""
        from django_chronis.models import Worker

        process = self.start("run_scheduler", "--skip-checks", *arguments, **options)
        wait_until(lambda: Worker.objects.filter(pid=process.pid).exists() or process.popen.poll() is not None)
        assert process.popen.poll() is None, process.stderr
        return process

    def once(self, *arguments, **options):
        """A `run_scheduler --once` that has ended well."""
        process = self.start("run_scheduler", "--skip-checks", "--once", *arguments, **options)
        assert process.wait() == 0, process.stderr
        return process

    def close(self):
        for process in self.processes:
            process.popen.kill()
            process.popen.wait()
            print(f"--- stderr of {process.pid} ---\n{process.stderr[-4000:]}")
