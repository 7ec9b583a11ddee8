"""Running a function of tests/site/leaking.py in each of the places where a job's code can run."""

from datetime import UTC, datetime

from django.contrib.auth.models import Group

from django_chronis import scheduler
from django_chronis.models import Run
from tests.history import runs
from tests.processes import wait_until

PLACES = ["thread", "child", "in_sync_thread", "in_shared_thread"]


def start_worker(site, env=None, **chronis):
    """It has one thread, so each job finds what the one before it left."""
    env = {"DJANGO_SETTINGS_MODULE": "tests.execution.settings", **(env or {})}
    return site.worker(env=env, **{"CONCURRENCY": 1, "POLL_INTERVAL": 0.05, **chronis})


def run_in(place, name, *args, **options):
    """The finished run."""
    now = scheduler.once(when=datetime.now(UTC)).config(isolate=place == "child", **options)
    return finished(now.run(name, *args) if place in ("thread", "child") else now.run(place, name, *args))


def finished(job):
    return wait_until(lambda: [run for run in runs(job) if run.finished_at], 30)[0]


def rows():
    return sorted(Group.objects.values_list("name", flat=True))


def traceback(run):
    return Run.objects.get(id=run.run_id).traceback


ADAPTERS = {"leaky": {"BACKEND": "function", "FUNCTION": "tests.site.leaking.deliver", "NAMESPACES": ["leaky"]}}
