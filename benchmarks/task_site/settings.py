"""The backend that the order names. A peer is tuned for draining; otherwise every backend has its defaults."""

from datetime import timedelta

from benchmarks.order import Order

_order = Order.received()
_APP, _BACKEND = {
    "chronis": ("django_chronis", "django_chronis.tasks.ChronisBackend"),
    "django-tasks-db": ("django_tasks_db", "django_tasks_db.DatabaseBackend"),
    "dj-queue": ("dj_queue", "dj_queue.backend.DjQueueBackend"),
    "steady-queue": ("steady_queue", "steady_queue.backend.SteadyQueueBackend"),
}[_order.contender]

SECRET_KEY = "for-the-benchmarks-only"
DEBUG = False
TIME_ZONE = "UTC"
DATABASES = {"default": _order.django_database()}
INSTALLED_APPS = [_APP, "benchmarks.task_site"]
TASKS = {"default": {"BACKEND": _BACKEND}}

match _order.work, _order.contender:
    case "drain", "django-tasks-db":  # The rest is on its command line.
        DATABASES["default"]["CONN_MAX_AGE"] = None
    case "drain", "dj-queue":
        DATABASES["default"]["CONN_MAX_AGE"] = None
        _worker = {"processes": _order.processes, "threads": _order.threads, "prefetch_multiplier": 4}
        TASKS["default"]["OPTIONS"] = {"workers": [_worker | {"queues": "*", "polling_interval": 0.05}]}
    case "drain", "steady-queue":
        from steady_queue.configuration import Configuration

        # It closes a thread's connection after each task, so only a pool saves it from connecting again.
        DATABASES["default"]["OPTIONS"] = {"pool": {"min_size": 2, "max_size": _order.threads + 2}}
        _poll = timedelta(seconds=0.05)
        STEADY_QUEUE = Configuration.Options(
            workers=[Configuration.Worker(processes=_order.processes, threads=_order.threads, polling_interval=_poll)]
        )
