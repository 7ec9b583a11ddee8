import pytest
from django.core import checks

from django_chronis import scheduler
from tests.site import jobs

# No test here may use the database: `manage.py check` runs where there is none.

ADAPTER = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}


def reported():
    return [f"{each.id.removeprefix('django_chronis.')} {each.msg}" for each in checks.run_checks(tags=["chronis"])]


def test_right_settings_pass(settings):
    times = {"POLL_INTERVAL": 0.1, "LEASE": 2.5, "SHUTDOWN_TIMEOUT": 0, "GRACE": 0, "KEEP_DAYS": None}
    paths = {"ON_FAILURE": "tests.site.jobs.failed", "LOCK": "django_chronis.InMemoryLock"}
    settings.CHRONIS = {"DATABASE": "default", "CONCURRENCY": 1, "ADAPTERS": {"all": ADAPTER}, **times, **paths}
    assert reported() == []
    del settings.CHRONIS
    assert reported() == []


@pytest.mark.parametrize(
    ("chronis", "code", "told"),
    [
        ([], "E002", "Make it a dict"),
        ({"poll_intervall": 1}, "E002", "Did you mean 'POLL_INTERVAL'"),
        ({"POLL_INTERVAL": "1"}, "E002", "is '1'. Make it a number"),
        ({"LEASE": 0}, "E002", "above 0"),
        ({"GRACE": float("nan")}, "E002", "nan"),
        ({"CONCURRENCY": True}, "E002", "whole number"),
        ({"ENVIRONMENT": ""}, "E002", "a name of 1 to 190"),
        ({"LOCK": "tests.worker.test_lock_adapters.AsyncLock"}, "E003", "its release is a coroutine"),
        ({"IF_MISSED": "once"}, "E002", "'run_once'"),
        ({"ON_FAILURE": print}, "E002", "dotted path"),
        ({"ON_SUCCESS": "tests.site.jobs.nothing"}, "E003", "cannot be imported"),
        ({"ON_SUCCESS": ".jobs.relative"}, "E003", "cannot be imported"),
        ({"OWNER_FOR_REQUEST": "os.sep"}, "E003", "cannot be called"),
        ({"ADAPTERS": {"bot": {"BACKEND": "function"}}}, "E004", "FUNCTION"),
        ({"ADAPTERS": {"bot": "function"}}, "E004", "'bot'"),
        ({"DATABASE": "defualt"}, "E005", "Did you mean 'default'"),
        ({"ADAPTERS": {"all": ADAPTER, "bot": {**ADAPTER, "NAMESPACES": ["bot"]}}}, "W001", "'bot' gets no rules"),
    ],
)
def test_a_wrong_setting_is_reported_with_its_mend(settings, chronis, code, told):
    settings.CHRONIS = chronis
    (message,) = reported()
    assert message.startswith(code)
    assert told in message


@pytest.mark.parametrize("option", [{"timezone": "Europe/Berlim"}, {"end_at": "someday"}, {"priority": 99}])
def test_a_wrong_declaration_is_reported_with_its_place(option):
    scheduler.on(hour=3).config(**option)(jobs.note)
    (message,) = reported()
    assert message.startswith(f"E006 The job declared in {__name__}, line")
    assert repr(*option.values()) in message


def test_a_declared_job_whose_time_is_over_does_not_stop_the_site():
    scheduler.on(hour=3).config(end_at="2020-01-01")(jobs.note)
    scheduler.once("2020-01-01")(jobs.anote)
    assert reported() == []
