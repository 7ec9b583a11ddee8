"""What jobs did, written by the jobs themselves to a file that any process can append to."""

import json
import os
import time
from pathlib import Path

from django_chronis import current_run


def write(what, **details):
    run = current_run()
    entry = {
        "what": what,
        "job_id": run.job_id,
        "run_id": run.run_id,
        "attempt": run.attempt,
        "slot": run.scheduled_for.isoformat(),
        "pid": os.getpid(),
    }
    append({**entry, **details})


def append(entry):
    descriptor = os.open(os.environ["TEST_JOURNAL"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    try:
        os.write(descriptor, json.dumps({"at": time.time(), **entry}).encode() + b"\n")
    finally:
        os.close(descriptor)


def read(what):
    return Journal(Path(os.environ["TEST_JOURNAL"]))(what)


def is_open(gate):
    return Path(f"{os.environ['TEST_JOURNAL']}.{gate}").exists()


def is_first(name):
    """True for the first caller with this name, in whichever process."""
    try:
        Path(f"{os.environ['TEST_JOURNAL']}.{name}").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def wait_at(gate, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_open(gate) and time.monotonic() < deadline:
        time.sleep(0.01)


class Journal:
    def __init__(self, path):
        self.path = path
        path.touch()

    def __call__(self, what=None, **wanted):
        """The entries so far that match."""
        lines = self.path.read_text().split("\n")[:-1]
        wanted = wanted if what is None else {"what": what, **wanted}
        return [entry for entry in map(json.loads, lines) if wanted.items() <= entry.items()]

    def open(self, gate):
        """Let the jobs that wait at this gate go on."""
        Path(f"{self.path}.{gate}").touch()
