"""Every scheduler setting is left at its default, but for the one that a case is about."""

import os

import environ

from benchmarks.order import Order

SECRET_KEY = "for-the-benchmarks-only"
DEBUG = False
TIME_ZONE = "UTC"
DATABASES = {"default": environ.Env().db_url("DATABASE_URL")}
INSTALLED_APPS = ["django_chronis", "benchmarks.site"]

if "BENCHMARK_ORDER" in os.environ:  # The scripts that stand alone give no order.
    _order = Order.received()
    if _order.work == "beside-limit":
        CHRONIS = {"QUEUES": {"vendor": {"CONCURRENCY": 1}}}
    elif not _order.notify:
        CHRONIS = {"NOTIFY": False}
