"""django-q2: the ORM broker, fetching 100 at a time, with persistent connections and no pruning of results.

It has processes and no threads, so it gets one worker for each core, as its documentation advises. Left alone it
looks at its schedules every 30 s, which no setting changes; here its own `scheduler()` is called every 0.05 s.
"""

import os
import time

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connections

from benchmarks.order import Order

CLUSTER = {
    "orm": "default",
    "workers": os.cpu_count(),
    "bulk": 100,
    "queue_limit": 500,
    "poll": 0.05,
    "save_limit": 0,
    "recycle": 1_000_000,
    "timeout": 600,
    "retry": 900,
    "scheduler": False,
    "log_level": "WARNING",
}


def main(order: Order) -> None:
    settings.configure(
        SECRET_KEY="for-the-benchmarks-only",
        TIME_ZONE="UTC",
        DATABASES={"default": order.django_database() | {"CONN_MAX_AGE": None}},
        INSTALLED_APPS=["django_q"],
        Q_CLUSTER=CLUSTER,
    )
    django.setup()
    from django_q.cluster import Cluster
    from django_q.models import Schedule
    from django_q.scheduler import scheduler

    call_command("migrate", verbosity=0)
    Schedule.objects.bulk_create(
        Schedule(func="benchmarks.calls.job", args=str(number), schedule_type=Schedule.ONCE, next_run=due)
        for number, due in enumerate(order.choose_due_times())
    )
    connections.close_all()  # The cluster forks.
    cluster = Cluster()
    cluster.start()
    order.tell("ready")
    while cluster.is_running:
        scheduler()
        time.sleep(0.05)


if __name__ == "__main__":
    main(Order.received())
