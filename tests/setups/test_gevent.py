import pytest

from django_chronis import scheduler
from tests.history import runs, statuses
from tests.processes import wait_until

pytestmark = [pytest.mark.once, pytest.mark.both_djangos, pytest.mark.services]

WORKER = """
from gevent import monkey
monkey.patch_all()
from django.core.management import execute_from_command_line
execute_from_command_line(["manage.py", "run_scheduler", "--skip-checks"])
"""
JOBS = """
import asyncio, threading
from django_chronis import scheduler
from django_chronis.models import Run
from django_chronis.worker.process import WorkerProcess

@scheduler.function("count")
async def count():
    await asyncio.sleep(0.3)
    return await Run.objects.aexists()

@scheduler.callback("told")
async def told(job_id, job_info):
    await asyncio.sleep(600)

def closure():
    async def inner():
        await asyncio.sleep(600)
    return inner

scheduler.register_job_function("inner", closure())

@scheduler.function("own-loop")
def own_loop():
    assert started.wait(60)  # Any earlier, the loop would break the start itself.
    asyncio.run(asyncio.sleep(600))

started, wait = threading.Event(), WorkerProcess.wait
WorkerProcess.wait = lambda worker: started.set() or wait(worker)
"""


@pytest.fixture
def worker(launch, with_app):
    for name in "count", "inner", "own-loop", "told":
        scheduler.register_job_function(name, lambda *args: None)
    return launch("-c", WORKER, **with_app(jobs=JOBS))


def test_async_code_runs_in_a_child_or_is_refused_and_the_worker_lives(worker):
    importable, inner = scheduler.once().run("count"), scheduler.once().run("inner")
    scheduler.once().config(on_success="told").run("note")
    wait_until(lambda: statuses(importable) + statuses(inner) == ["succeeded", "failed"])
    assert runs(importable)[0].result is True
    assert "gevent has patched this process" in runs(inner)[0].error
    wait_until(lambda: worker.stderr.count("gevent has patched") >= 2)
    plain, slow = scheduler.once().run("query"), scheduler.once().config(timeout=0.5).run("hang")
    wait_until(lambda: statuses(plain) + statuses(slow) == ["succeeded", "timed_out"])
    assert worker.stop() == 0
    assert "SynchronousOnlyOperation" not in worker.stderr


def test_a_worker_whose_threads_die_of_a_jobs_own_event_loop_exits_with_an_error(worker):
    scheduler.once().run("own-loop")
    assert worker.wait() == 1
    assert "thread has died" in worker.stderr
