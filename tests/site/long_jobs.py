"""Jobs that report, stop and resume. Each exists as a sync function and, with an `a` before its name, an async one."""

import asyncio
import logging
import os
import signal
import time
import traceback
from contextlib import contextmanager, suppress

from django.contrib.auth.models import Group
from django.db import transaction

from django_chronis import GiveUp, RetryLater, current_run, scheduler
from tests.site import journal

logger = logging.getLogger("tests.long_jobs")


def in_both_forms(steps):
    """`steps` is a generator that yields wherever the job rests."""

    def plain(*args):
        for _ in steps(*args):
            time.sleep(0.02)

    async def asynchronous(*args):
        for _ in steps(*args):
            await asyncio.sleep(0.02)

    for name, function in (steps.__name__, plain), (f"a{steps.__name__}", asynchronous):
        function.__qualname__ = function.__name__ = name
        globals()[name] = scheduler.function(name)(function)
    return plain


@in_both_forms
def report(lines=1):
    run = current_run()
    journal.write("start", checkpoint=run.checkpoint)
    for number in range(lines):
        logger.warning("Line %d.", number)
    for done in range(1, 100_001):
        run.progress(done, 200_000, "Loading <b>")
    run.save_checkpoint({"attempt": run.attempt})
    journal.write("reported")
    while not journal.is_open("go"):
        yield


@in_both_forms
def resumable(on_stop="put off"):
    run = current_run()
    journal.write("start", checkpoint=run.checkpoint, stopping=run.stopping)
    logger.warning("Begun from %s.", run.checkpoint)
    while not journal.is_open("go"):
        if run.stopping and on_stop != "ignore":
            run.save_checkpoint(41)
            if on_stop == "return":
                return
            raise RetryLater
        yield


@in_both_forms
def recall():
    found = current_run().last_success
    journal.write("recalled", last_success=found and found.isoformat())
    yield


@in_both_forms
def refuse():
    journal.write("call")
    yield
    raise GiveUp("No such order")


@in_both_forms
def break_down():
    yield
    raise KeyError("vendor")


@scheduler.function("log_and_die")
def log_and_die():
    run = current_run()
    before = run.checkpoint
    run.save_checkpoint(run.attempt)
    for done in range(1000):
        run.progress(done)
    logger.warning("Last words, from %s.", before)
    os._exit(3)


@scheduler.function("checkpoint_in_transactions")
def checkpoint_in_transactions():
    run = current_run()
    with transaction.atomic():
        Group.objects.create(name="kept")
        transaction.on_commit(lambda: run.save_checkpoint("kept"))
        run.save_checkpoint("older")
    assert run.checkpoint == "kept"
    with transaction.atomic():
        run.save_checkpoint("first")
        run.save_checkpoint("kept")
    with suppress(KeyError), transaction.atomic():
        run.save_checkpoint("rolled back")
        inside = run.checkpoint
        raise KeyError
    return [inside, run.checkpoint]


@scheduler.function("checkpoint_under_alarms")
def checkpoint_under_alarms():
    run = current_run()

    def interrupt(*_):
        run.save_checkpoint("from the handler")
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    for _ in range(5):
        with suppress(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                run.save_checkpoint("from the loop")
    return [run.stopping, run.last_success]


@scheduler.callback("traceback_noted")
def traceback_noted(job_id, error, job):
    journal.append(
        {"what": "on_failure", "type": type(error).__name__, "text": "".join(traceback.format_exception(error))}
    )


@contextmanager
def around(run):
    journal.write("enter", tenant=run.metadata["tenant"])
    try:
        yield
    except BaseException as exception:
        journal.write("exit", error=type(exception).__name__)
        raise
