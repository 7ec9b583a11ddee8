"""Entries in the settings, on a site that has Celery and none of django-celery-beat's tables."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from http import HTTPStatus
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest

from django_chronis import scheduler
from django_chronis.importers import declarations_from
from tests.history import at, history
from tests.importers.sources import carry, job_named, paste, recorder, slots

pytestmark = [pytest.mark.services, pytest.mark.once, pytest.mark.usefixtures("clock")]


@pytest.fixture
def app(monkeypatch):
    """The site's app, as its celery.py makes it. Tasks run in the caller."""
    from celery import Celery, _state

    app = Celery("shop", set_as_current=False, fixups=[], broker="memory://")
    app.config_from_object("django.conf:settings", namespace="CELERY")
    monkeypatch.setattr(_state, "default_app", app)
    monkeypatch.setattr(_state._tls, "current_app", app)
    return app


def crontab(*args, **kwargs):
    from celery.schedules import crontab

    return crontab(*args, **kwargs)


def entry(schedule, **more):
    return {"task": "shop.tasks.sync", "schedule": schedule, **more}


@pytest.mark.parametrize(
    "fields",
    [
        {"minute": 30, "hour": 7, "day_of_week": 1},
        {"minute": "*/20", "hour": "22-2/2"},
        {"minute": [0, 45], "hour": {9}, "day_of_month": "1-7", "day_of_week": "sat,sun"},
        {"minute": 0, "hour": 0, "day_of_month": "*/10", "month_of_year": "*/3"},
    ],
)
def test_a_crontab_fires_when_celery_would_fire_it(settings, app, clock, fields):
    settings.CELERY_TIMEZONE, settings.CELERY_BEAT_SCHEDULE = "Asia/Seoul", {"it": entry(crontab(**fields))}
    carry("celery-beat")
    fires = [clock.now.astimezone(app.timezone)]
    for _ in range(10):
        start, delta, _ = crontab(**fields, app=app, nowfun=lambda: fires[-1]).remaining_delta(fires[-1])
        fires.append(start + delta)
    assert slots("it", 10) == [each.astimezone(UTC) for each in fires[1:]]


def test_an_entry_keeps_its_interval_arguments_and_routing_and_is_imported_once(settings, clock):
    from celery.schedules import schedule

    calls = recorder("shop.tasks.sync")
    options = {"queue": "slow", "expires": 30, "countdown": 5}
    settings.CELERY_BEAT_SCHEDULE = {
        "a / b": entry(1800.0, args=(1, "x"), kwargs={"full": True}, options=options),
        "a b": entry(timedelta(hours=2)),
        "물": entry(schedule(timedelta(hours=3), relative=True)),
    }
    report = carry("celery-beat")
    assert [line["new_next"][11:16] for line in report.values()] == ["10:30", "12:00", "13:00"]
    assert ("left out: countdown" in report["a / b"]["note"], "relative" in report["물"]["note"]) == (True, True)
    assert job_named("a / b").metadata["celery"].items() >= {"queue": "slow", "expires": 30}.items()
    clock.advance(minutes=30)
    assert calls == [((1, "x"), {"full": True})]
    assert [line["outcome"] for line in carry("celery-beat").values()] == ["exists"] * 3


def test_what_celery_py_sets_on_the_app_is_read(app):
    app.conf.timezone = "Asia/Seoul"
    in_berlin = crontab(0, 21, nowfun=lambda: datetime.now(ZoneInfo("Europe/Berlin")))
    app.conf.beat_schedule = {"app's zone": entry(crontab(0, 21)), "own zone": entry(in_berlin)}
    assert [line["new_next"][11:16] for line in carry("celery-beat").values()] == ["12:00", "20:00"]


@pytest.mark.parametrize(("minutes", "outcome"), [(9, "succeeded"), (11, "missed")])
def test_a_late_crontab_runs_only_if_celery_would_run_it(settings, app, clock, minutes, outcome):
    recorder("shop.tasks.sync")
    settings.CELERY_BEAT_CRON_STARTING_DEADLINE = 600
    settings.CELERY_BEAT_SCHEDULE = {"it": entry(crontab(0, 11))}
    carry("celery-beat")
    clock.jump(hours=1, minutes=minutes)
    clock.advance()
    assert history(job_named("it")) == [f"11:00 {outcome}"]
    assert crontab(0, 11, app=app, nowfun=lambda: clock.now).is_due(at("10:00")).is_due == (outcome == "succeeded")


def test_a_wrong_entry_says_why_and_stops_no_other(settings):
    class Odd(type(crontab())):
        pass

    settings.CELERY_BEAT_SCHEDULE = {
        "name of a task": {"schedule": 5},
        "Make it a dict": None,
        "Make it seconds": entry("hourly"),
        "Celery's crontab": entry(Odd()),
        "too short": entry(0.5),
        "options are": entry(60, options=[1]),
        "not JSON": entry(60, args=[object()]),
        "fine": entry(60),
    }
    report = carry("celery-beat")
    assert report.pop("fine")["outcome"] == "imported"
    for cause, line in report.items():
        assert (line["outcome"], cause in line["note"]) == ("refused", True), line


def test_printed_declarations_send_each_task_with_its_own_arguments(settings, app, clock, tmp_path):
    calls, odd = [], "'\"\nraise SystemExit"
    settings.CELERY_TASK_ALWAYS_EAGER = True
    settings.CELERY_BEAT_SCHEDULE = {
        odd: {"task": "not a path", "schedule": crontab(30, 10), "args": [odd], "options": {"queue": "slow"}},
        "hourly": {"task": "not a path", "schedule": 3600, "kwargs": {"text": "second"}},
    }

    @app.task(name="not a path", shared=False)
    def note(text):
        calls.append(text)

    carry("celery-beat")
    assert paste("celery-beat", tmp_path).refused == 0
    clock.advance(hours=1)
    assert calls == [odd, "second"]
    assert len(scheduler.query_jobs()) == 2


def test_printed_declarations_send_typed_arguments_as_they_were(settings, app, clock, tmp_path):
    calls = []
    args = (UUID(int=5), Decimal("1.10"), HTTPStatus.OK)
    kwargs = {"at": datetime(2027, 7, 1, 9, tzinfo=ZoneInfo("Europe/Berlin")), "on": [{"day": date(2027, 1, 2)}]}
    settings.CELERY_TASK_ALWAYS_EAGER = True
    settings.CELERY_BEAT_SCHEDULE = {"it": entry(3600, args=args, kwargs=kwargs)}

    @app.task(name="shop.tasks.sync", shared=False)
    def sync(*args, **kwargs):
        calls.append((args, kwargs))

    assert paste("celery-beat", tmp_path).refused == 0
    clock.advance(hours=1)
    assert calls == [(args, kwargs)]


def test_printed_arguments_rebind_no_name_that_a_jobs_py_may_have(settings, app):
    args = [time(9, 30, tzinfo=UTC), timedelta(days=-1, microseconds=3), datetime(2027, 1, 1), Decimal("1E+3")]
    settings.CELERY_BEAT_SCHEDULE = {"it": entry(3600, args=args)}
    names = {"datetime": "the site's", "time": "the site's"}
    exec("\n".join(declarations_from(scheduler.gateway.caller(name="cli"), "celery-beat").lines), names)
    (task,) = [value for name, value in names.items() if name.startswith("celery_beat_")]
    assert (repr(list(task.args)), names["datetime"], names["time"]) == (repr(args), "the site's", "the site's")


def test_printed_declarations_import_each_task_so_that_its_own_options_apply(settings, app, tmp_path, monkeypatch):
    (tmp_path / "unseen_tasks.py").write_text(
        "from celery import current_app\n@current_app.task(name='sync', shared=False)\ndef sync(): ..."
    )
    monkeypatch.syspath_prepend(tmp_path)
    settings.CELERY_IMPORTS = ["unseen_tasks"]
    settings.CELERY_BEAT_SCHEDULE = {
        name: entry(60, task=name) for name in ("sync", "remote", "celery.backend_cleanup")
    }
    lines = declarations_from(scheduler.gateway.caller(name="cli"), "celery-beat").lines
    assert [line.split()[1] for line in lines if line.startswith("import ")] == ["unseen_tasks"]
    assert ["'remote'" in line for line in lines if "has no task" in line] == [True]


@pytest.mark.parametrize(
    ("configure", "hour"),
    [
        (lambda app: None, "21"),
        (lambda app: app.config_from_object("django.conf:settings", namespace="CELERY"), "02"),
        (lambda app: app.conf.update(timezone="Asia/Seoul"), "12"),
    ],
)
def test_the_zone_is_the_one_that_celery_uses(settings, app, clock, configure, hour):
    settings.TIME_ZONE = "America/New_York"
    app.config_from_object({})
    configure(app)
    app.conf.beat_schedule = {"it": entry(crontab(0, 21, app=app))}
    line = carry("celery-beat")["it"]
    start, delta, _ = crontab(0, 21, app=app, nowfun=lambda: clock.now.astimezone(app.timezone)).remaining_delta(
        clock.now.astimezone(app.timezone)
    )
    assert line["new_next"] == line["old_next"] == f"{(start + delta).astimezone(UTC):%FT%TZ}"
    assert line["new_next"][11:13] == hour


def test_a_celery_py_that_the_site_does_not_load_is_still_asked(settings, tmp_path, monkeypatch):
    from celery import _state

    (tmp_path / "lazy_site").mkdir()
    (tmp_path / "lazy_site/celery.py").write_text(
        "from celery import Celery, schedules\napp = Celery('lazy', fixups=[])\n"
        "app.conf.beat_schedule = {'it': {'task': 'sync', 'schedule': schedules.crontab(0, 21)}}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(_state, "default_app", None)
    monkeypatch.setattr(_state._tls, "current_app", None)
    settings.TIME_ZONE, settings.SETTINGS_MODULE = "America/New_York", f"{__import__('lazy_site').__name__}.settings"
    assert carry("celery-beat")["it"]["new_next"] == "2027-01-04T21:00:00Z"
