"""Each script has a process to itself: which Celery app is current is global state."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

pytestmark = [pytest.mark.services, pytest.mark.once]


def run_script(source):
    env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run([sys.executable, "-c", dedent(source)], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_registering_and_declaring_finalize_no_app_and_read_no_settings():
    run_script("""
        from celery import Celery, _state, shared_task
        from django.conf import settings
        from django_chronis import scheduler

        @scheduler.function
        @shared_task(name="early")
        def before_any_app(): ...

        assert _state.default_app is None
        app = Celery("shop")
        app.config_from_object("django.conf:settings", namespace="CELERY")

        @scheduler.function
        @shared_task
        def shared(): ...

        @scheduler.function
        @app.task(name="its.own.name")
        def named(): ...

        @scheduler.every(hours=1).config(on_failure=print)
        @app.task(bind=True)
        def declared(self): ...

        scheduler.function(len)
        scheduler.on(hour=3).config(job_id="again")(shared)

        assert not (app.finalized or app.configured or settings.configured)
        assert not (named.__evaluated__() or declared.__evaluated__())
        settings.configure()
        names = ["early", "shop.shared", "its.own.name", "shop.declared"]
        assert [task.name for task in (before_any_app, shared, named, declared)] == names
        assert list(scheduler.gateway.registry.functions.by_name) == [*names, "builtins.len"]
    """)


def test_a_shared_task_in_a_plain_script_goes_to_the_scripts_app():
    run_script("""
        import os, time
        from datetime import datetime
        from celery import Celery, current_app, shared_task
        from django_chronis import InMemoryStorage, PollingScheduler

        app = Celery("script", broker="memory://")
        current_app.main  # Any look makes Celery set up a default app for other threads.

        class Watched(app.Task):
            def apply_async(self, *args, **options):
                assert self.app is app, "The task was about to go to another app's broker."
                return super().apply_async(*args, **options)

        @shared_task(base=Watched)
        def ship(): ...

        with PollingScheduler(InMemoryStorage()) as scheduler:
            job = scheduler.once(datetime.now()).run(ship)
            while not (ended := [run for run in scheduler.get_runs(job.job_id) if run.finished_at]):
                time.sleep(0.02)
        assert ended[0].status == "handed_off", ended
        with app.connection() as connection:
            assert connection.SimpleQueue("celery").get(timeout=30).headers["id"] == ended[0].run_id
    """)


def test_a_task_is_still_registered_and_shared_if_celerys_internals_have_changed():
    run_script("""
        import sys, types
        from celery import Celery, app as apps
        from celery.local import Proxy
        from django_chronis import scheduler

        app = Celery("script", broker="memory://")

        @app.task(name="ship", lazy=False)
        def ship(): ...

        sys.modules["celery._state"] = types.ModuleType("celery._state")
        scheduler.function(Proxy(lambda: ship))
        assert list(scheduler.gateway.registry.functions.by_name) == ["ship"]
        assert apps.default_app.main == "script"
    """)


def test_two_functions_that_celery_gives_one_name_are_refused():
    run_script("""
        import pytest
        from celery import Celery, shared_task
        from django_chronis import InvalidScheduleError, scheduler

        app = Celery("script")

        def logged(function):
            def wrapper(): return function()
            return wrapper

        first = scheduler.function(shared_task(logged(print)))
        with pytest.raises(InvalidScheduleError, match="belongs to another"):
            scheduler.function(shared_task(logged(len)))
        assert not app.finalized
        with pytest.raises(InvalidScheduleError, match="signature with arguments"):
            scheduler.function(first.s(1))
    """)
