from collections import Counter
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import Run, Schedule, Worker
from tests.processes import wait_until


def test_four_workers_run_two_thousand_jobs_once_each(site, journal):
    workers = [site.start("run_scheduler") for _ in range(4)]
    wait_until(lambda: Worker.objects.count() == 4)
    due = scheduler.once(when=timezone.now() - timedelta(seconds=1))
    with transaction.atomic():
        ids = [due.run("note" if number % 4 else "anote").job_id for number in range(2000)]

    wait_until(lambda: Schedule.objects.filter(status="completed").count() == 2000)
    assert [worker.stop() for worker in workers] == [0, 0, 0, 0]
    assert Counter(entry["job_id"] for entry in journal()) == Counter(ids)
    assert Counter(Run.objects.values_list("status", "attempt")) == {("succeeded", 1): 2000}
    assert not any("ERROR" in worker.stderr for worker in workers)
