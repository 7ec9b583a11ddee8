"""Child processes and forks in programs that have no Django site."""

import pytest

from tests.api.programs import python

pytestmark = pytest.mark.once

APP = """
import multiprocessing, os, threading, time
from datetime import datetime
from django_chronis import InMemoryStorage, PollingScheduler

scheduler = PollingScheduler(InMemoryStorage())

def running_here():
    return scheduler.is_running()

def terminate_a_fork():
    ready = multiprocessing.get_context("fork").Event()
    process = multiprocessing.get_context("fork").Process(target=lambda: (ready.set(), time.sleep(20)))
    process.start()
    ready.wait()
    process.terminate()
    process.join()
    return process.exitcode

def show(function, **options):
    def done(job_id, *others):
        (run,) = scheduler.get_runs(job_id)
        print(run.error or run.result)
        scheduler.stop()

    scheduler.once(when=datetime.now()).config(on_success=done, on_failure=done, **options).run(function)
    scheduler.run_forever()
"""


def test_a_child_runs_a_job_whose_module_starts_a_scheduler_without_starting_another(tmp_path):
    (tmp_path / "app.py").write_text(f"{APP}\nscheduler.start()")
    assert python(tmp_path, "-c", "import app; app.show(app.running_here, timeout=60)") == "False\n"


def test_a_process_that_a_job_forks_can_be_terminated(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    assert python(tmp_path, "-c", "import app; app.show(app.terminate_a_fork)") == "-15\n"


def test_a_fork_of_a_started_program_has_no_scheduler_to_wait_for(tmp_path):
    # The fork skips Python's last clean-up, where SQLite can wait on a mutex that another thread held at the fork.
    fork = "print(running_here(), flush=True); atexit._run_exitfuncs(); os._exit(0)"
    program = f"import atexit{APP}\nscheduler.start()\nif not os.fork(): {fork}\nos.wait()\nprint(running_here())"
    (tmp_path / "app.py").write_text(program)
    assert python(tmp_path, "app.py") == "False\nTrue\n"
