"""The real packages' tables in the test database, and short ways to import from them."""

import runpy
from contextlib import contextmanager

from django.apps import apps
from django.db import connection
from django.test import modify_settings

from django_chronis import scheduler
from django_chronis.importers import declarations_from, import_from


@contextmanager
def installed(label, django_db_blocker):
    # Without the admin, which would keep the app's pages for every later test.
    with modify_settings(INSTALLED_APPS={"append": label, "remove": "django.contrib.admin"}):
        app = apps.get_app_config(label)
        models = [model for model in app.get_models() if not model._meta.proxy]
        with django_db_blocker.unblock(), connection.schema_editor() as editor:
            for model in models:
                editor.create_model(model)
        yield app.models_module
        with django_db_blocker.unblock(), connection.schema_editor() as editor:
            for model in reversed(models):
                editor.delete_model(model)


def carry(source, **options):
    """The report, by name."""
    return {line["name"]: line for line in import_from(scheduler.gateway.caller(name="cli"), source, **options)}


def paste(source, folder, **options):
    """Prints the import into a jobs.py, and loads that."""
    printed = declarations_from(scheduler.gateway.caller(name="cli"), source, **options)
    (folder / "jobs.py").write_text("\n".join(printed.lines), encoding="utf-8")
    runpy.run_path(str(folder / "jobs.py"), run_name="shop.jobs")
    return printed


def job_named(name):
    (job,) = [job for job in scheduler.query_jobs() if job.name == name]
    return job


def slots(name, count):
    return scheduler.gateway.caller().store.schedules.get(name=name).upcoming(count)


def recorder(name):
    """Registers a function, and returns the list of its calls' arguments."""
    calls = []
    scheduler.register_job_function(name, lambda *args, **kwargs: calls.append((args, kwargs)))
    return calls
