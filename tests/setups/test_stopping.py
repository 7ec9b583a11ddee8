import threading

import pytest

from django_chronis import InMemoryStorage, PollingScheduler, current_run
from tests.processes import wait_until

pytestmark = [pytest.mark.once, pytest.mark.django_db]

IDLE = {"pending_jobs": 0, "running_jobs": 0, "total_in_flight": 0, "available_slots": 0, "utilization": 0}


def test_the_status_counts_running_jobs_and_stop_says_which_it_waited_for(settings):
    settings.CHRONIS = {"SHUTDOWN_TIMEOUT": 2}
    own, never = PollingScheduler(InMemoryStorage(), max_workers=4), threading.Event()
    jobs = [own.once().run(lambda: wait_until(lambda: current_run().stopping)), own.once().run(never.wait, 60)]
    assert (own.get_queue_status(), own.stop()) == (IDLE, {"was_running": False, "waited_for": [], "unfinished": []})
    own.start()
    wait_until(lambda: own.get_queue_status()["running_jobs"] == 2)
    busy, stopped = own.get_queue_status(), own.stop()
    never.set()
    assert busy == IDLE | {"running_jobs": 2, "total_in_flight": 2, "available_slots": 2, "utilization": 0.5}
    ended, lost = (own.get_runs(job.job_id)[0] for job in jobs)
    assert stopped == {"was_running": True, "waited_for": [ended.run_id], "unfinished": [lost.run_id]}
    assert (ended.status, lost.status, own.get_queue_status()) == ("succeeded", "lost", IDLE)
