from benchmarks.order import Order

_order = Order.received()

SECRET_KEY = "for-the-benchmarks-only"
DEBUG = False
TIME_ZONE = "UTC"
DATABASES = {"default": _order.django_database() | {"CONN_MAX_AGE": None if _order.pooled else 0}}
INSTALLED_APPS = ["django_chronis", "benchmarks.workflow_site"]
TASKS = {"default": {"BACKEND": "django_chronis.tasks.ChronisBackend"}}
