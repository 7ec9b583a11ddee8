"""APScheduler 3: the SQLAlchemy job store and a thread pool. No job is dropped for being late."""

import pickle
from datetime import UTC

from apscheduler.events import EVENT_SCHEDULER_STARTED
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.job import Job
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.blocking import BlockingScheduler
from apscheduler.triggers.date import DateTrigger

from benchmarks.calls import job
from benchmarks.order import Order


def main(order: Order) -> None:
    store = SQLAlchemyJobStore("postgresql+psycopg://" + order.url.partition("://")[2])
    scheduler = BlockingScheduler(
        jobstores={"default": store}, executors={"default": ThreadPoolExecutor(order.threads)}, timezone=UTC
    )
    store.jobs_t.create(store.engine)

    # The rows that `add_job` writes, but in one transaction.
    options = {"executor": "default", "misfire_grace_time": None, "coalesce": True, "max_instances": 1}
    rows = []
    for number, due in enumerate(order.choose_due_times()):
        made = Job(
            scheduler, func=job, args=[number], kwargs={}, trigger=DateTrigger(due), next_run_time=due, **options
        )
        state = pickle.dumps(made.__getstate__(), store.pickle_protocol)
        rows.append({"id": made.id, "next_run_time": due.timestamp(), "job_state": state})
    with store.engine.begin() as connection:
        connection.execute(store.jobs_t.insert(), rows)

    scheduler.add_listener(lambda event: order.tell("ready"), EVENT_SCHEDULER_STARTED)
    scheduler.start()


if __name__ == "__main__":
    main(Order.received())
