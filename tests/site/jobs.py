"""The functions that tests schedule. Each notes what it does in the journal."""

import asyncio
import os
import subprocess
import sys
import time
from importlib import import_module

from django.apps import apps
from django.db import transaction

from django_chronis import current_run, scheduler
from tests.site import journal


@scheduler.function("note")
def note(*args, **kwargs):
    journal.write("call", args=args, kwargs=kwargs)


@scheduler.function("anote")
async def anote(*args, **kwargs):
    await asyncio.sleep(0)
    journal.write("call", args=args, kwargs=kwargs)


@scheduler.function("show")
def show(*args, **kwargs):
    return repr((list(args), kwargs))


@scheduler.function("ashow")
async def ashow(*args, **kwargs):
    return show(*args, **kwargs)


@scheduler.function("greet")
def greet(name: str, excited: bool = False):
    journal.write("call", name=name)
    return f"Hello, {name}{'!' if excited else '.'}"


@scheduler.function("query")
def query():
    return apps.get_model("auth", "User").objects.count()


@scheduler.function("fail")
def fail(times=None, message="It broke."):
    """Fails on its first `times` attempts, or on all."""
    journal.write("call")
    if times is None or current_run().attempt <= times:
        raise RuntimeError(message)


@scheduler.function("wait")
def wait(gate="go", seconds=120):
    """Runs until the test opens the gate, or for so many seconds."""
    journal.write("start")
    journal.wait_at(gate, seconds)
    journal.write("end")
    return os.getpid()


@scheduler.function("hold-connection")
def hold_connection():
    """Keeps a connection, and a pooler's too, until the test opens the gate."""
    with transaction.atomic():
        query()
        wait()


@scheduler.function("await")
async def await_gate(gate="go"):
    journal.write("start")
    try:
        while not journal.is_open(gate):
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        journal.write("cancelled")
        raise
    journal.write("end")


@scheduler.function("hang")
def hang():
    """Starts a subprocess, then blocks and swallows every exception."""
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    journal.write("start", helper=helper.pid)
    for _ in range(100):
        try:
            time.sleep(120)
        except BaseException:
            continue


@scheduler.function("misbehave")
def misbehave(how):
    journal.write("call")
    match how:
        case "nul":
            raise ValueError("bad\0byte \ud800")
        case "object":
            return object()
        case "exit":
            sys.exit(3)
        case "crash":
            os.abort()
        case "memory":
            import resource

            resource.setrlimit(resource.RLIMIT_AS, (2**30, resource.RLIM_INFINITY))
            try:
                return len(bytearray(2**31))
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        case "print":
            print("from the job")
            subprocess.run(["echo", "from its subprocess"], check=True)


@scheduler.callback("succeeded")
def succeeded(job_id, job_info):
    journal.append({"what": "on_success", "job_id": job_id, "status": job_info.status, "pid": os.getpid()})


@scheduler.callback("failed")
def failed(job_id, error, job_info):
    entry = {"what": "on_failure", "job_id": job_id, "error": type(error).__name__, "message": str(error)}
    journal.append({**entry, "pid": os.getpid()})


def deliver(event):
    """For a function adapter."""
    journal.append({"what": "event", "event": event})


# A test plays a deploy by starting workers with different values of this.
if minutes := os.environ.get("TEST_DECLARE_MINUTES"):
    scheduler.every(minutes=int(minutes)).config(job_id="declared")(note)

if fault := os.environ.get("TEST_SABOTAGE"):
    getattr(import_module("tests.site.sabotage"), fault)()
if os.environ.get("TEST_CHAOS"):
    import_module("tests.chaos.jobs")
import_module("tests.site.leaking")
import_module("tests.site.long_jobs")
