import pytest

from django_chronis import SchedulerWarning, operations, scheduler
from django_chronis.models import Run
from tests.history import at, runs


def told(job, time=None):
    explanation = scheduler.explain(job.job_id, time and at(time))
    return f"{explanation.code}: {explanation}"


def test_every_slot_of_a_troubled_day_has_its_answer(clock):
    job = scheduler.on(minute=0).run("note")
    clock.advance(hours=1)
    clock.jump(minutes=150)
    clock.advance()
    scheduler.pause_job(job.job_id)
    clock.advance(hours=1)
    scheduler.resume_job(job.job_id)
    scheduler.snooze_job(job.job_id, until=at("15:30"))
    scheduler.update_job(job.job_id, func="fail")
    clock.advance(hours=1)
    for time, code, cause in [
        ("09:00", "not_a_slot", "created later"),
        ("11:00", "succeeded", "ran at 2027-01-04 11:00"),
        ("12:30", "not_a_slot", "next slot is 2027-01-04 16:00"),
        ("13:00", "missed", "No worker"),
        ("14:00", "skipped", "Paused through python"),
        ("15:00", "skipped", "Snoozed until"),
        ("15:30", "failed", "It broke."),
        ("18:00", "scheduled", "due at 2027-01-04 18:00"),
    ]:
        assert told(job, time).startswith(code)
        assert cause in told(job, time)
    assert scheduler.explain(job.job_id, at("11:00")).run == runs(job)[0]


def test_times_are_read_and_told_in_the_schedules_zone(clock):
    job = scheduler.on(hour=21).config(timezone="Asia/Seoul").run("note")
    assert str(scheduler.explain(job.job_id, "2027-01-04 21:00")) == "It is due at 2027-01-04 21:00:00+09:00."


def test_a_job_that_nobody_serves_says_what_is_lacking(clock):
    with pytest.warns(SchedulerWarning):
        job = scheduler.every(minutes=5).run("elsewhere")
    clock.advance(minutes=6)
    assert told(job).startswith("unserved")
    assert "No live worker has registered the function elsewhere" in told(job)
    clock.jump(hours=1)
    assert "run_scheduler" in told(job)


def test_a_waiting_retry_tells_the_error_and_the_next_try(clock):
    job = scheduler.once(at("10:05")).config(retry=1).run("fail")
    clock.advance(minutes=5)
    assert "It broke. It may start at 2027-01-04 10:06" in told(job)


def test_a_slot_after_the_end_of_a_pause_is_not_blamed_on_it(clock):
    job = scheduler.on(hour=[11, 13]).run("note")
    scheduler.pause_job(job.job_id, until=at("12:00"))
    assert [told(job, time).split(":")[0] for time in (None, "11:00", "13:00")] == ["paused", "paused", "scheduled"]
    scheduler.pause_job(job.job_id, until=at("10:30"))
    assert told(job).startswith("paused")
    assert "neither" not in told(job)


@pytest.mark.parametrize("bound", [{"max_runs": 2}, {"end_at": at("12:00")}])
def test_a_time_past_the_bounds_is_no_slot(clock, bound):
    job = scheduler.on(minute=0).config(**bound).run("note")
    assert [told(job, time).split(":")[0] for time in ("12:00", "13:00")] == ["scheduled", "not_a_slot"]
    clock.advance(hours=5)
    assert [told(job, time).split(":")[0] for time in (None, "13:00")] == ["completed", "ended"]


@pytest.mark.filterwarnings("ignore:.* drops that snooze")
def test_a_one_shot_that_was_moved_says_where_to(clock):
    job = scheduler.once(at("11:00")).run("note")
    scheduler.snooze_job(job.job_id, until=at("12:00"))
    scheduler.update_job(job.job_id, when=at("13:00"))
    assert told(job, "11:00") == "snoozed: That fire was snoozed to 2027-01-04 12:00:00+00:00 through python."
    assert told(job, "12:00") == "moved: That fire was moved to 2027-01-04 13:00:00+00:00 through python."
    scheduler.cancel_job(job.job_id)
    assert told(job) == "cancelled: It is cancelled. Cancelled through python."


def test_history_that_is_gone_is_not_mistaken_for_no_slot(clock):
    job = scheduler.on(minute=0).run("note")
    clock.advance(hours=2)
    Run.objects.filter(sequence=1).delete()
    assert told(job, "11:00").startswith("pruned")


def test_a_time_that_is_no_slot_points_past_a_slot_that_will_be_skipped(clock):
    job = scheduler.on(minute=0).run("note")
    scheduler.skip_job(job.job_id)
    assert told(job, "15:30").endswith("Its next fire is 2027-01-04 12:00:00+00:00.")


def test_an_error_does_not_run_into_the_next_sentence(clock):
    scheduler.register_job_function("divide", lambda: 1 / 0)
    job = scheduler.once(when=clock.now).config(retry=1).run("divide")
    clock.advance()
    assert "division by zero. It may start at 2027-01-04 10:01" in told(job)


def test_a_note_does_not_run_into_the_next_sentence(clock):
    job = scheduler.on(minute=0).run("note")
    operations.pause(scheduler.gateway.caller(), job.job_id, remark="Holiday")
    assert "Holiday. No slot fires" in told(job)
