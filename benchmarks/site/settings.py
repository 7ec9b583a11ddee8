"""Every scheduler setting is left at its default."""

import environ

SECRET_KEY = "for-the-benchmarks-only"
DEBUG = False
TIME_ZONE = "UTC"
DATABASES = {"default": environ.Env().db_url("DATABASE_URL")}
INSTALLED_APPS = ["django_chronis", "benchmarks.site"]
