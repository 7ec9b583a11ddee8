import itertools
import uuid

import pytest

from django_chronis import InvalidScheduleError, JobStatus, scheduler
from tests.history import at

HOURLY = scheduler.every(hours=1)


def found(filters, limit=None):
    return [job.job_id for job in scheduler.query_jobs(filters, limit)]


def test_filters_cover_jobs_and_rules_and_must_all_match(clock):
    HOURLY.config(job_id="a", owner="Ab1").run("note")
    scheduler.on(hour=12).config(job_id="b", owner="ab1").emit(namespace="bot", target="crm")
    scheduler.on(hour=13).config(job_id="c").emit(namespace="Bot")
    scheduler.pause_job("c")
    assert (found(None), found({}, limit=2)) == (["a", "b", "c"], ["a", "b"])
    assert found({"status": "scheduled"}) == ["a", "b"]
    assert found({"status": JobStatus.PAUSED}) == found({"owner": None}) == ["c"]
    assert found({"kind": "rule", "status": "scheduled"}) == ["b"]
    assert found({"owner": "ab1"}) == found({"namespace": "bot"}) == found({"target": "crm"}) == ["b"]
    assert found({"owner": "ab1 "}) == []
    assert found({"next_run_time_lte": at("12:00")}) == found({"next_run_time_lte": "2027-01-04 12:00"}) == ["a", "b"]


def test_metadata_matches_by_json_type(db):
    values = [1, "1", True, "true", None, "null", 0, False, "", 1.5, [1], {"a": 1}, "Acme", "acme", "acme "]
    ids = [HOURLY.config(metadata={"k": value}).run("note").job_id for value in values]
    HOURLY.run("note")
    assert [found({"metadata.k": value}) for value in values] == [[job_id] for job_id in ids]
    assert found({"metadata.k": 1.0}) == ids[:1]


def test_any_string_is_a_metadata_key(db):
    keys = ["a__b", "a.b", "a", "A", "7", "exact", "isnull", "", "'\"%s$[0]", "é😀"]
    ids = [HOURLY.config(metadata={key: "v", "all": 1}).run("note").job_id for key in keys]
    assert [found({f"metadata.{key}": "v", "metadata.all": 1}) for key in keys] == [[job_id] for job_id in ids]


def test_the_filter_follows_an_update(db):
    job = HOURLY.config(metadata={"k": 1}).run("note")
    scheduler.update_job(job.job_id, metadata={"k": 2})
    assert (found({"metadata.k": 1}), found({"metadata.k": 2})) == ([], [job.job_id])


@pytest.mark.parametrize(
    ("filters", "told"),
    [
        ({"staus": "paused"}, "Did you mean 'status'"),
        ({"metadata": "a"}, "metadata.<key>"),
        ({"metadata": {1: "a"}}, "keys are strings"),
        ({"job_id": None}, "job_id is None"),
        ({"job_id": ["a", "b\0"]}, "NUL"),
        ({"job_id": itertools.count()}, "more than 10,000 values"),
        ({"status": "asleep"}, "'asleep'"),
        ({"owner": ""}, "owner is ''"),
        ({"metadata.a": object()}, "not JSON"),
        ("paused", "a dict"),
    ],
)
def test_an_unknown_filter_is_an_error_and_never_an_unfiltered_list(db, filters, told):
    with pytest.raises(InvalidScheduleError, match=told):
        scheduler.query_jobs(filters)


def test_runs_come_newest_first_and_fifty_at_most_by_default(clock):
    job = scheduler.every(minutes=1).run("note")
    clock.advance(minutes=51)
    assert len(scheduler.get_runs(job.job_id)) == 50
    assert [run.scheduled_for for run in scheduler.get_runs(job.job_id, limit=2)] == [at("10:51"), at("10:50")]


def test_ids_are_found_one_at_a_time_or_from_any_collection(db):
    key = uuid.uuid4()
    for job_id in "a", "A", 7, key:
        HOURLY.config(job_id=job_id).run("note")
    assert found({"job_id": "a"}) == found({"job_id": ["a", "a", "gone"]}) == ["a"]
    assert found({"job_id": {key, 7}}) == ["7", str(key)]
    assert found({"job_id": range(10_000)}) == ["7"]
    assert found({"job_id": []}) == found({"job_id": ["a"], "kind": "rule"}) == []


def test_metadata_may_be_given_as_a_dict_of_which_all_must_match(db):
    both = HOURLY.config(metadata={"a": 1, "b": 2, "c": 3}).run("note")
    HOURLY.config(metadata={"a": 1}).run("note")
    assert found({"metadata": {"a": 1, "b": 2}}) == [both.job_id]


def test_runs_are_chosen_by_status_before_the_limit_applies(clock):
    job = scheduler.every(minutes=1).run("fail")
    clock.advance(minutes=1)
    scheduler.update_job(job.job_id, func="note")
    clock.advance(minutes=2)

    def slots(status, limit=50):
        return [run.scheduled_for for run in scheduler.get_runs(job.job_id, limit, status=status)]

    assert slots("failed", limit=1) == [at("10:01")]
    assert slots(["failed", "succeeded"]) == [at("10:03"), at("10:02"), at("10:01")]
    assert slots("lost") == slots([]) == []
    with pytest.raises(InvalidScheduleError, match=r"status is 'faild'.*'failed'"):
        slots("faild")
