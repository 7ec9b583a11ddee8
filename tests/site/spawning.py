"""Jobs that start processes. Each process writes its id to the journal, and then waits at a gate."""

import asyncio
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

from django_chronis import scheduler
from tests.processes import is_alive
from tests.site import journal

_WAITER = """
import json, os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
path, deadline = sys.argv[1], time.monotonic() + 120
with open(path, "a") as file:
    file.write(json.dumps({"what": "process", "how": sys.argv[2], "pid": os.getpid()}) + "\\n")
while not os.path.exists(path + ".go") and time.monotonic() < deadline:
    time.sleep(0.05)
"""


def _command(how):
    return [sys.executable, "-I", "-S", "-c", _WAITER, os.environ["TEST_JOURNAL"], how]


@scheduler.function("spawn_every_way")
def spawn_every_way():
    subprocess.run(shlex.join(_command("orphan")) + " &", shell=True)
    os.system(shlex.join(_command("system")) + " &")
    threading.Thread(target=subprocess.run, args=[_command("thread")], daemon=True).start()
    if os.fork() == 0:
        journal.write("process", how="fork")
        journal.wait_at("go")
        return
    started = [
        subprocess.Popen(_command("no variables"), env={}),
        subprocess.Popen(_command("session"), start_new_session=True),
        subprocess.Popen(shlex.join(["env", "-i", *_command("grandchild")]) + "; true", shell=True),
    ]
    for process in started:
        process.wait()
    subprocess.run(_command("next step"))


@scheduler.function("spawn")
def spawn(how, wait=True):
    process = subprocess.Popen(_command(how), start_new_session=True)
    if wait and process.wait():
        raise RuntimeError("The process failed.")


@scheduler.function("aspawn")
async def aspawn(how):
    await (await asyncio.create_subprocess_exec(*_command(how))).wait()


@scheduler.callback("count_survivors")
def count_survivors(*args):
    entries = journal.Journal(Path(os.environ["TEST_JOURNAL"]))("process")
    journal.append({"what": "survivors", "how": [each["how"] for each in entries if is_alive(each["pid"])]})
