from django_chronis import scheduler
from tests.history import statuses

SPAN = "--from", "2027-01-01", "--to", "2027-01-02"


def test_a_dry_run_lists_the_slots_that_the_real_one_then_stores(clock, chronis):
    job = scheduler.on(hour=2).config(job_id="etl").run("note")
    slots = ["2027-01-01T02:00:00Z", "2027-01-02T02:00:00Z"]
    told = {"id": "etl", "dry_run": True, "runs": 2, "succeeded": 0, "unfinished": 0, "slots": slots}
    assert (chronis("backfill", "etl", *SPAN, "--dry-run"), statuses(job)) == (told, [])
    assert chronis("backfill", "etl", *SPAN) == told | {"dry_run": False}
    assert chronis("backfill", "etl", *SPAN)["unfinished"] == 2
    clock.advance()
    assert chronis("backfill", "etl", *SPAN)["succeeded"] == 2
    assert chronis("backfill", "etl", *SPAN, "--again")["runs"] == 2
    assert chronis("cancel-backfill", "etl") == {"id": "etl", "cancelled": 2}


def test_too_long_a_span_is_refused_in_one_line(clock, chronis):
    scheduler.every(seconds=1).config(job_id="etl").run("note")
    assert "more than 10,000 slots" in chronis.refusal("backfill", "etl", *SPAN)


def test_an_export_does_not_take_a_backfill_for_a_slot_to_come(clock, chronis):
    scheduler.on(minute=0).config(job_id="etl", max_runs=1).run("note")
    clock.advance(hours=1)
    chronis("backfill", "etl", *SPAN)
    record = chronis("export")
    assert (record["next_fire_at"], {run["origin"] for run in record["runs"]}) == (None, {"backfill"})


def test_one_run_due_prints_a_whole_short_backfill(cli):
    cli.create("--id", "yearly", "--cron", "0 0 1 1 *")
    cli("backfill", "yearly", "--from", "2018-01-01", "--to", "2020-01-01")
    assert [event["scheduled_for"][:4] for event in cli.lines("run-due")] == ["2018", "2019", "2020"]
