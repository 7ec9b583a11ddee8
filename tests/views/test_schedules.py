import json
from dataclasses import fields
from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import JobInfo, RunInfo, scheduler
from django_chronis.models import Change, Schedule

LIST = "/chronis/schedules/"
JSON = "application/json"


@pytest.fixture
def job(clock):
    job = scheduler.every(hours=1).config(job_id="job", timezone="Asia/Seoul", metadata={"n": 7}).run("fail")
    return f"{LIST}{job.job_id}/"


def every_page(client, url):
    pages = []
    while url:
        page = client.get(url).json()
        pages.append(page["results"])
        url = page["next"]
    return pages


def test_items_have_the_keys_of_the_python_api(job, operator, clock):
    clock.advance(hours=1)
    item, [run] = operator.get(job).json(), operator.get(f"{job}runs/").json()["results"]
    assert (list(item), list(run)) == tuple([each.name for each in fields(info)] for info in (JobInfo, RunInfo))
    assert (item["next_run_time"], item["next_run_time_local"]) == ("2027-01-04T12:00:00Z", "2027-01-04T21:00:00+09:00")
    assert (run["status"], run["error"]) == ("failed", "RuntimeError: It broke.")
    assert operator.get(LIST).json() == {"results": [item], "next": None}


def test_pages_keep_their_filter_and_miss_nothing(job, operator, clock):
    rules = [scheduler.every(days=1).emit({}, namespace="a&b").job_id for _ in range(4)]
    pages = every_page(operator, f"{LIST}?namespace=a%26b&limit=2")
    assert [[item["job_id"] for item in page] for page in pages] == [rules[:2], rules[2:]]
    clock.advance(hours=3)
    pages = every_page(operator, f"{job}runs/?limit=2")
    assert [[run["scheduled_for"][11:13] for run in page] for page in pages] == [["13", "12"], ["11"]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("kind=rule", ["rule"]),
        ("status=paused,scheduled&owner=", ["job", "rule"]),
        ("status=paused&status=broken", ["rule"]),
        ("metadata.n=7", ["job"]),
        ('metadata.n="7"', ["rule"]),
        ("metadata.team=ops", ["rule"]),
    ],
)
def test_a_list_is_filtered(job, operator, query, found):
    scheduler.every(days=1).config(job_id="rule", metadata={"n": "7", "team": "ops"}).emit({})
    scheduler.pause_job("rule")
    assert [item["job_id"] for item in operator.get(f"{LIST}?{query}").json()["results"]] == found


def test_a_page_takes_the_same_queries_at_any_size_and_counts_nothing(job, operator, clock):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for url in LIST, job, f"{job}runs/":
                assert operator.get(url).status_code == 200
        assert not any("COUNT(" in query["sql"] or "OFFSET" in query["sql"] for query in captured)
        return len(captured)

    clock.advance(hours=1)
    few = queries()
    [row] = Schedule.objects.values()
    Schedule.objects.bulk_create(Schedule(**{**row, "id": None, "job_id": f"j{n}", "due_at": None}) for n in range(120))
    clock.advance(hours=5)
    assert queries() == few
    assert len(operator.get(LIST).json()["results"]) == 50


def test_each_action_answers_with_the_schedule_and_is_recorded(job, operator):
    def post(action, **body):
        response = operator.post(f"{job}{action}/", body, JSON)
        assert response.status_code == 200, response.content
        return response.json()

    paused = post("pause", until="2027-01-05 09:00", note="Audit")
    assert (paused["paused_until"], paused["reason"]) == ("2027-01-05T00:00:00Z", "Paused by olga0 (http): Audit")
    assert post("resume")["status"] == "scheduled"
    assert post("snooze", **{"for": "3h", "until": None})["next_run_time"] == "2027-01-04T13:00:00Z"
    assert post("run")["next_run_time"] == "2027-01-04T13:00:00Z"
    assert scheduler.get_runs("job")[0].status == "pending"
    assert post("cancel")["status"] == post("cancel")["status"] == "cancelled"
    changes = Change.objects.filter(door="http", actor="olga0").order_by("id")
    assert [change.action for change in changes] == ["pause", "resume", "snooze", "run_now", "cancel"]


def test_a_skip_is_shown_recorded_and_taken_back(job, operator):
    one = {"at": "2027-01-04T11:00:00Z", "until": "2027-01-04T11:00:00Z"}
    days = {"at": "2027-01-05T15:00:00Z", "until": "2027-01-07T14:59:59.999Z"}
    skipped = operator.post(f"{job}skip/", {}, JSON).json()
    assert (skipped["skips"], skipped["next_run_time"]) == ([one], "2027-01-04T12:00:00Z")
    for _ in range(2):
        sent = {"at": "2027-01-06", "until": "2027-01-07", "undo": "false"}
        assert operator.post(f"{job}skip/", sent).json()["skips"] == [one, days]
    assert operator.get(LIST).json()["results"][0]["skips"] == [one, days]
    assert operator.post(f"{job}skip/", {"at": "2027-01-07", "undo": "on"}).json()["skips"] == [one]
    assert operator.post(f"{job}skip/", {"undo": True, "until": None}, JSON).json()["skips"] == []
    assert operator.post(f"{job}skip/", {"undo": True}, JSON).status_code == 409
    changes = Change.objects.filter(door="http", actor="olga0").order_by("id")
    assert [change.action for change in changes] == ["skip", "skip", "unskip", "unskip"]


def test_an_item_shows_its_exclusions_under_the_plain_type(clock, operator):
    scheduler.on(hour=9).config(job_id="job", exclude=["tue"], if_excluded="after").run("note")
    item = operator.get(f"{LIST}job/").json()
    assert (item["trigger_type"], item["exclude"], item["if_excluded"]) == ("cron", ["tue"], "after")


@pytest.mark.parametrize(
    "sent",
    [
        {"data": {"for": "2 hours", "until": ""}},
        {"data": "for=2h&csrfmiddlewaretoken=x", "content_type": "application/x-www-form-urlencoded"},
        {"data": b'\xef\xbb\xbf{"for": "PT2H"}', "content_type": "application/json; charset=utf-8"},
        {"data": '{"until": "2027-01-04T12:00Z"}', "content_type": "text/plain"},
    ],
)
def test_a_body_may_be_a_form_or_json(job, operator, sent):
    assert operator.post(f"{job}snooze/", **sent).json()["next_run_time"] == "2027-01-04T12:00:00Z"


def test_running_a_one_shot_keeps_its_time_only_if_asked(operator, clock):
    url = f"{LIST}{scheduler.once('2027-02-01T09:00').emit({}).job_id}/run/"
    assert operator.post(url, {"keep": "true"}).json()["next_run_time"] == "2027-02-01T09:00:00Z"
    assert operator.post(url).json()["next_run_time"] is None


def test_a_bad_body_is_a_400_with_the_cause_and_changes_nothing(job, operator):
    before = scheduler.get_job("job")
    for action, body, cause in [
        ("skip", {"at": "2027-01-04 20:30"}, "is not a slot"),
        ("skip", {"at": ["2027-01-05"]}, "2027-01-05"),
        ("skip", {"at": "2027-01-06", "until": "2027-01-05"}, "Make it later"),
        ("skip", {"undo": True, "until": "2027-01-05"}, "has no 'until'"),
        ("skip", {"undo": "perhaps"}, "undo is 'perhaps'"),
        ("skip", {"for": "2d"}, "Unknown field 'for'"),
        ("snooze", {}, "Say how long"),
        ("snooze", {"for": 600}, "has no unit"),
        ("snooze", {"for": "1M"}, "minutes or months"),
        ("snooze", {"for": "0s"}, "above 0"),
        ("snooze", {"for": ["1h"]}, "is not a duration"),
        ("snooze", {"for": "1h", "until": "2027-02-01"}, "Choose one"),
        ("snooze", {"until": "2026-01-01"}, "in the past"),
        ("snooze", {"until": "9999-12-31"}, "out of range"),
        ("pause", {"untill": "2027-02-01"}, "Did you mean 'until'?"),
        ("pause", {"until": False}, "is not a time"),
        ("pause", {"note": "a\0\ud800"}, "no NUL"),
        ("pause", {"note": {"a": 1}}, "a string"),
        ("run", {"keep": "perhaps"}, "True or False"),
        ("cancel", {"owner": "me"}, "Unknown field 'owner'"),
        ("pause", [1], "a JSON object"),
        ("pause", b"{", "not JSON"),
        ("pause", b"\xff\xfe\xfd", "not JSON"),
        ("pause", b"[" * 100_000, "not JSON"),
        ("pause", b" " * 3_000_000, "DATA_UPLOAD_MAX_MEMORY_SIZE"),
    ]:
        response = operator.post(f"{job}{action}/", body if isinstance(body, bytes) else json.dumps(body), JSON)
        assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_arguments"), cause
        assert cause in response.json()["error"]["message"]
    assert operator.post(f"{job}pause/?for=1h").status_code == 400
    assert operator.post(f"{job}pause/", {"for": ["1h", "2h"]}).status_code == 400
    assert operator.generic("POST", f"{job}pause/", b"--", "multipart/form-data").status_code == 400
    assert scheduler.get_job("job") == before


def test_a_bad_query_is_a_400(job, operator):
    paging = [
        "limit=0",
        "limit=201",
        "limit=x",
        "limit=%C2%B2",
        "cursor=-1",
        f"cursor={'9' * 19}",
        f"cursor={'9' * 5000}",
    ]
    filters = ["page=2", "status=fine", "owner=%00", "metadata.a=NaN", "metadata.a=%00", "next_run_time_lte=soon"]
    for url in LIST, f"{job}runs/":
        for query in *paging, *filters, "owner=a&owner=b", "&".join(["a=1"] * 2000):
            assert operator.get(f"{url}?{query}").status_code == 400, query


def test_an_unknown_id_is_a_404_and_an_odd_one_is_found(job, operator):
    for name in "JOB", "job ", "\0", "x" * 5000:
        url = f"{LIST}{quote(name)}/"
        answers = operator.get(url), operator.get(f"{url}runs/"), operator.post(f"{url}pause/")
        assert [(each.status_code, each.json()["error"]["code"]) for each in answers] == [(404, "not_found")] * 3
    odd = scheduler.every(hours=1).config(job_id="<b>차 50%?#").emit({}).job_id
    response = operator.get(f"{LIST}{quote(odd)}/")
    assert (response["Content-Type"], response.json()["job_id"]) == (JSON, odd)


def test_a_wrong_state_is_a_409(job, operator, clock):
    done = f"{LIST}{scheduler.once(clock.now).emit({}).job_id}/"
    clock.advance()
    assert [operator.post(url).status_code for url in (f"{job}resume/", f"{done}cancel/", f"{done}pause/")] == [409] * 3
    scheduler.cancel_job("job")
    assert [operator.post(f"{job}{action}/").status_code for action in ("pause", "resume", "run")] == [409] * 3
    assert operator.post(f"{job}snooze/", {"for": "1h"}).json()["error"]["code"] == "wrong_state"


def test_a_damaged_row_can_be_read_and_cancelled(job, operator):
    Schedule.objects.update(timezone="Mars/Olympus", trigger_type="lunar", kwargs_json="{")
    assert operator.get(LIST).json()["results"][0]["description"] == "Unreadable"
    assert operator.post(f"{job}snooze/", {"for": "2h"}).status_code == 409
    assert operator.post(f"{job}cancel/").status_code == 200


def test_schedules_are_filtered_by_ids_and_runs_by_status(job, operator, clock):
    for job_id in "a,b", "a", "b":
        scheduler.every(hours=1).config(job_id=job_id).run("note")
    pages = every_page(operator, f"{LIST}?job_id=a,b&job_id=job&limit=1")
    assert [item["job_id"] for [item] in pages] == ["job", "a,b"]

    clock.advance(hours=1)
    scheduler.run_now("job")

    def statuses(query):
        return [run["status"] for run in operator.get(f"{job}runs/?{query}").json()["results"]]

    assert (statuses("status=failed"), statuses("status=failed,pending")) == (["failed"], ["pending", "failed"])
    assert operator.get(f"{job}runs/?status=faild").status_code == 400
