"""A refusal names the field or filter that caused it, as the request spelled it. An unknown name is no field."""

import pytest

from django_chronis import scheduler

pytestmark = pytest.mark.once

LIST = "/chronis/schedules/"


@pytest.fixture(autouse=True)
def _job(clock):
    scheduler.every(hours=1).config(job_id="job").run("note")


@pytest.mark.parametrize(
    ("action", "body", "field"),
    [
        ("pause", {"until": "teatime"}, "until"),
        ("pause", {"until": "2020-01-01T00:00Z"}, "until"),
        ("pause", {"for": "soon"}, "for"),
        ("pause", {"for": "0s"}, "for"),
        ("pause", {"note": 7}, "note"),
        ("pause", {"untl": "2090-01-01"}, None),
        ("pause", {"for": "1h", "until": "2090-01-01"}, None),
        ("snooze", {"until": "teatime"}, "until"),
        ("snooze", {"until": "2020-01-01T00:00Z"}, "until"),
        ("snooze", {"for": 5}, "for"),
        ("snooze", {"for": "9000000d"}, "for"),
        ("snooze", {}, None),
        ("skip", {"at": "teatime"}, "at"),
        ("skip", {"at": "2020-01-01"}, "at"),
        ("skip", {"at": "2027-02-01T00:01Z"}, "at"),
        ("skip", {"at": "2027-02-01", "until": "teatime"}, "until"),
        ("skip", {"at": "2027-02-01", "until": "2027-01-20"}, "until"),
        ("skip", {"undo": "perhaps"}, "undo"),
        ("skip", {"undo": True, "at": "teatime"}, "at"),
        ("skip", {"undo": True, "until": "2027-02-01"}, "until"),
        ("run", {"keep": "perhaps"}, "keep"),
    ],
)
def test_a_refused_body_names_its_field(operator, action, body, field):
    response = operator.post(f"{LIST}job/{action}/", body, "application/json")
    assert (response.status_code, response.json()["error"].get("field")) == (400, field)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("?status=asleep", "status"),
        ("?kind=task", "kind"),
        ("?limit=0", "limit"),
        ("?cursor=x", "cursor"),
        ("?owner=a&owner=b", "owner"),
        ("?next_run_time_lte=teatime", "next_run_time_lte"),
        ("?stauts=paused", None),
        ("?metadata.n=NaN", "metadata.n"),
        ("job/runs/?status=asleep", "status"),
        ("job/runs/?owner=ada", None),
    ],
)
def test_a_refused_query_names_its_filter(operator, query, field):
    response = operator.get(f"{LIST}{query}")
    assert (response.status_code, response.json()["error"].get("field")) == (400, field)
