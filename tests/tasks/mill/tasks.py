import asyncio
import os
import subprocess
import sys
import time
from datetime import date
from signal import SIGKILL

from django_chronis import JobTimeoutError, Retry, RetryLater, current_run
from tests.site import journal
from tests.tasks.library import signals, task

ODD = {"set": {1}, "nan": float("nan"), "key": {1: 2}, "nul": "a\0b", "huge": "x" * 2**20, "date": date(2027, 1, 4)}


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first}: {second}")


@task
def echo(value=None, /, **named):
    journal.write("echo", value=value)
    return named or value


@task
async def aecho(value):
    await asyncio.sleep(0)
    return value


@task
def odd(name):
    return ODD[name]


@task
def fail(how="value"):
    if how == "exit":
        sys.exit(3)
    if how == "syntax":
        compile("1 +", "typed", "eval")
    raise Unpicklable(1, 2) if how == "unpicklable" else ValueError("no flour")


@task
def hang():
    journal.write("hang")
    while current_run().attempt == 1:
        time.sleep(0.02)


@task
def wait(then_fail=0):
    journal.write("start")
    journal.wait_at("go", 120)
    journal.write("end")
    if len(journal.read("end")) <= then_fail:
        raise ValueError("no flour")
    return os.getpid()


@task
def outlast():
    journal.write("beside")
    if current_run().attempt == 1:
        journal.wait_at("never", 120)


@task
def kill(beside):
    """Once so many others are under way."""
    while len(journal.read("beside")) < beside:
        time.sleep(0.02)
    os.kill(os.getpid(), SIGKILL)


def _describe(context, fail_until):
    if context.attempt < fail_until:
        raise KeyError(context.attempt)
    result = context.task_result
    errors = [each.exception_class_path for each in result.errors]
    return [result.id, result.status, context.attempt, result.args, result.task.priority, errors, os.getpid()]


@task(takes_context=True)
def describe(context, fail_until):
    return _describe(context, fail_until)


@task(takes_context=True)
async def adescribe(context, fail_until):
    return _describe(context, fail_until)


@task(backend="immediate")
def foreign():
    return "called"


def note_signal(signal, sender, task_result, **others):
    name = next(each for each in ("enqueued", "started", "finished") if getattr(signals, f"task_{each}") is signal)
    seen = {"id": task_result.id, "status": task_result.status, "attempts": task_result.attempts}
    error = sys.exc_info()[0]
    journal.append(
        {"what": name, "sender": sender.__name__, "pid": os.getpid(), "error": error and error.__name__, **seen}
    )


if os.environ.get("TEST_SIGNALS"):
    signals.task_started.connect(note_signal)
    signals.task_finished.connect(note_signal)


@task
def refuse(kind, after=None):
    journal.write("refuse", last=current_run().is_last_attempt)
    try:
        if kind == "retry":
            raise Retry(after)
        if kind == "later" and len(journal.read("refuse")) == 1:
            raise RetryLater(after)
    except Exception:
        return "swallowed"
    if kind != "later":
        raise {"os": ConnectionResetError, "value": ValueError, "odd": lambda: Unpicklable(1, 2)}[kind]()


@task(old_names=["mill.tasks.whoami"])
def who(*args, **kwargs):
    run = current_run()
    return [run.function, run.queue, run.args, run.kwargs, run.owner, run.metadata, run.job_id]


@task
def convert(stubborn=False):
    try:
        journal.write("start")
        time.sleep(120)
    except JobTimeoutError:
        journal.write("caught")
        time.sleep(120 * stubborn)
        return "done"
    finally:
        journal.write("finally")


@task
async def aconvert():
    try:
        await asyncio.sleep(120)
    finally:
        journal.write("finally")


_leaked = []


@task
def leak(megabytes, gate=None):
    _leaked.append(b"x" * (megabytes << 20))
    journal.write("leak")
    if gate:
        journal.wait_at(gate)
    return os.getpid()


@task
def orphan():
    """Starts a process whose parent ends first, and returns whether somebody reaps it."""
    pid = int(subprocess.check_output("true >/dev/null & echo $!", shell=True))
    deadline = time.monotonic() + 20
    while os.path.exists(f"/proc/{pid}") and time.monotonic() < deadline:
        time.sleep(0.02)
    return not os.path.exists(f"/proc/{pid}")


def tenant():
    return {"tenant": "acme", "user": 1}
