"""The recorded site's functions. Stored rows name them, so never rename or move one."""

import logging

from django_chronis import RetryLater, current_run, scheduler
from tests.tasks.library import task

calls, pages = [], []
hooks = {}  # The recorder's, by the label of a call or "pager".


def _note(label, *args, **kwargs):
    run = current_run()
    calls.append([label, f"{run.scheduled_for}", run.checkpoint, f"{run.last_success}", repr((args, kwargs))])
    hooks.get(label, lambda: None)()
    return run


@scheduler.function("work")
def work(*args, **kwargs):
    _note(current_run().job_id, *args, **kwargs)
    logging.getLogger("shop").warning("Working.")


@scheduler.function("fail")
def fail(times=99):
    if _note(current_run().job_id).attempt <= times:
        raise RuntimeError("It broke.")


@scheduler.function("resume")
def resume(label):
    if (run := _note(label)).checkpoint is None:
        run.save_checkpoint({"page": 3})
        run.progress(3, 10, "Exporting")
        raise RetryLater(after="6h")
    return run.checkpoint


@task
def send(label, *args, **kwargs):
    _note(label, *args, **kwargs)
    return {"sent": label, "args": args, "kwargs": kwargs}


@task
def bounce(label, times=99):
    if _note(label).attempt <= times:
        raise ConnectionError("The vendor is down.")
    return "at last"


@task
def crawl(label):
    return resume(label)


def page(event):
    hooks.get("pager", lambda: None)()
    pages.append(event)


scheduler.on(hour=12).config(job_id="declared", timezone="UTC")(work)
