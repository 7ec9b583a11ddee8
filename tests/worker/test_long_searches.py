"""A stored timing whose next slot takes too much work to find."""

import pytest

from django_chronis import InvalidScheduleError, scheduler
from tests.history import at, fresh, history
from tests.schedules.earlier import stored
from tests.timing.notation import ENDLESS

RAN = ["11:00 succeeded", "11:01 succeeded", "11:02 succeeded"]


@pytest.fixture
def job(clock):
    return stored(ENDLESS, "2027-01-04T11:00:00Z", timing_state={"start": "2027-01-04T11:00:00"})


def test_a_new_one_is_refused(clock):
    with pytest.raises(InvalidScheduleError, match="too much work"):
        scheduler.rrule(ENDLESS["rrule"]).config(exclude=ENDLESS["exclude"], start_at="2027-01-04 11:00").run("note")


def test_it_is_set_aside_once_and_others_go_on(job, clock, caplog):
    other = scheduler.every(hours=2).run("note")
    clock.advance(hours=2)
    assert (fresh(job).status, history(job), history(other)) == ("broken", RAN, ["12:00 succeeded"])
    assert "too much work" in scheduler.explain("old").message
    assert caplog.text.count("old is broken") == 1


def test_it_can_be_mended(job, clock):
    clock.advance(hours=2)
    assert scheduler.update_job("old", exclude=None).next_run_time == at("13:00")
    clock.advance(hours=1)
    assert history(job) == [*RAN, "11:03 missed", "13:00 succeeded"]


def test_it_can_be_cancelled(job, clock):
    clock.advance(hours=2)
    scheduler.cancel_job("old")
    assert fresh(job).status == "cancelled"


@pytest.mark.parametrize(
    "pause",
    [
        lambda: scheduler.pause_job("old", until="2027-01-04 12:00"),
        lambda: scheduler.pause_queue("default", until="2027-01-04 12:00"),
    ],
)
def test_the_end_of_a_pause_sets_it_aside_too(job, clock, pause):
    pause()
    clock.advance(hours=3)
    assert fresh(job).status == "broken"
