"""The backend that the order names. Ours has its defaults, and each peer the settings that make it fastest."""

from benchmarks.order import QUEUES, Order

_order = Order.received()
_APPS, _BACKEND = {
    "chronis": (["django_chronis"], "django_chronis.tasks.ChronisBackend"),
    "django-ox": (["django_ox"], "django_ox.backend.OxBackend"),
    "django-vtasks": (["django_vtasks", "django_vtasks.db"], "django_vtasks.backends.db.DatabaseTaskBackend"),
    "django-vtasks-redis": (["django_vtasks"], "django_vtasks.backends.valkey.ValkeyTaskBackend"),
    "django-tasks-db": (["django_tasks_db"], "django_tasks_db.DatabaseBackend"),
    "dj-queue": (["dj_queue"], "dj_queue.backend.DjQueueBackend"),
}[_order.contender]

SECRET_KEY = "for-the-benchmarks-only"
DEBUG = False
TIME_ZONE = "UTC"
DATABASES = {"default": _order.django_database()}
INSTALLED_APPS = [*_APPS, "benchmarks.task_site"]
TASKS = {"default": {"BACKEND": _BACKEND, "QUEUES": QUEUES if _order.work == "mix" else QUEUES[:1]}}

if _order.contender != "chronis":  # The rest of a peer's settings are on its worker's command line.
    DATABASES["default"]["CONN_MAX_AGE"] = None
if _order.contender == "django-vtasks-redis":
    TASKS["default"]["OPTIONS"] = {"BROKER_URL": _order.redis_url}
    VTASKS_VALKEY_PREFIX = _order.redis_prefix
elif _order.contender == "dj-queue":
    _worker = {"processes": _order.processes, "threads": _order.threads, "prefetch_multiplier": 4}
    TASKS["default"]["OPTIONS"] = {"workers": [_worker | {"queues": "*", "polling_interval": 0.05}]}
