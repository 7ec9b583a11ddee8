from datetime import timedelta

import pytest

from django_chronis import AgentTools, scheduler
from django_chronis.models import Change, Schedule
from tests.cli.exports import RULE, ndjson, state

GREETING = RULE | {"function": "greet", "args": ["Ada"]}


@pytest.fixture
def variety(clock):
    soon = clock.now + timedelta(minutes=1, microseconds=5)
    scheduler.once(soon).config(job_id="completed").emit({})
    scheduler.once(soon).config(job_id="failed").run("fail")
    scheduler.every(minutes=1).config(job_id="ran out", end_at=soon).emit({})
    scheduler.every(minutes=7).config(job_id="counting", max_runs=5, start_at=clock.now).run("note", 1, a="물")
    scheduler.on(hour=3, day_of_week=0).config(timezone="Asia/Seoul", retry=3, metadata={"team": 7}).run("note")
    scheduler.random_daytime("09:00-22:30", (2, 3)).config(job_id="random").emit({"a": "🌱"}, namespace="bot")
    for name in "paused", "snoozed", "cancelled":
        scheduler.cron("0 9 * * *").config(job_id=name, owner="ada").emit({})
    scheduler.every(hours=1).config(job_id="held", owner="bob").emit({})
    AgentTools(owner="ada").call("create_schedule", {"title": "keyed", "delay": "2d", "message": "Hi", "key": "k"})
    clock.advance(minutes=10)
    scheduler.pause_job("paused", until=clock.now + timedelta(days=3))
    scheduler.snooze_job("snoozed", duration="30h")
    scheduler.cancel_job("cancelled")
    scheduler.pause_owner("bob")


def test_schedules_survive_a_trip_through_a_standalone_store(variety, chronis, cli):
    before, exported = state(), chronis.run("export").stdout
    assert cli("import", stdin=exported.encode()) == {"imported": 11}
    assert cli("list", "--all") == chronis("list", "--all")
    scheduler.resume_owner("bob")
    for job_id in before:
        scheduler.delete_job(job_id)
    chronis("import", stdin=cli.run("export").stdout.encode())
    assert state() == before
    assert len(scheduler.query_jobs({"metadata.team": 7})) == 1
    assert Change.objects.filter(action="import", door="cli").count() == 11
    assert scheduler.resume_owner("bob") == 1


def test_imported_schedules_fire_unless_their_owner_is_paused(clock, chronis):
    scheduler.pause_owner("bob")
    chronis("import", stdin=ndjson(RULE, RULE | {"id": "b", "owner": "bob"}).encode())
    clock.advance(days=1)
    assert [event["rule_id"] for event in clock.events] == ["a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (ndjson(RULE | {"id": "r0"}), "'r0' is in the store already"),
        (ndjson(RULE | {"trigger_args": {"cron": "0 0 30 2 *"}}), "never"),
    ],
)
def test_a_bad_line_after_a_full_batch_stores_nothing(chronis, line, cause):
    good = ndjson(*(RULE | {"id": f"r{number}"} for number in range(1000)))
    refusal = chronis.refusal("import", stdin=(good + line).encode())
    assert "Line 1001" in refusal
    assert cause in refusal
    assert not Schedule.objects.exists()


@pytest.mark.once
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "not an exported schedule"),
        (ndjson(RULE | {"format": 4}), "Upgrade"),
        (ndjson(RULE | {"titel": "t"}), "Did you mean 'title'"),
        (ndjson(RULE | {"timezone": "Europe/Berlim"}), "Europe/Berlin"),
        (ndjson(RULE | {"function": "os.system"}), "not registered"),
        (ndjson(GREETING, GREETING | {"id": "b", "args": []}), "Line 2: The arguments do not fit"),
        (ndjson(GREETING, GREETING | {"id": "b", "kwargs": {"loud": 1}}), "Line 2: The arguments do not fit"),
        (ndjson(GREETING, GREETING | {"id": "b", "on_failure": "nobody"}), "Line 2: The callback 'nobody'"),
        (ndjson(RULE | {"payload": [1]}), "JSON object"),
        (ndjson(RULE | {"status": "asleep"}), "asleep"),
        (ndjson(RULE | {"next_fire_at": 5}), "5"),
        (ndjson(RULE | {"next_fire_at": None, "random_plan": {"seed": 1}}), "not the state of a cron timing"),
        (ndjson(RULE, RULE), "earlier line"),
        (ndjson(*(RULE | {"id": name, "owner": "ada", "key": "k"} for name in "ab")), "the key 'k'"),
    ],
)
def test_an_import_is_checked_like_a_create(chronis, text, cause):
    assert cause in chronis.refusal("import", stdin=text.encode())
    assert not Schedule.objects.exists()


@pytest.mark.once
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_on_windows_imports_the_same(cli, encoding):
    text = ndjson(RULE | {"title": "물\u2028주기"}).replace("\n", "\r\n\r\n")
    assert cli("import", stdin=text.encode(encoding)) == {"imported": 1}
    assert cli("show", "a")["title"] == "물\u2028주기"


@pytest.mark.once
def test_lines_that_share_a_timing_keep_their_own_times_plans_and_labels(cli):
    random = {"format": 1, "trigger_args": {"window": "00:00-24:00", "count": 5}}
    once = {"format": 1, "timezone": "Asia/Kolkata"}
    records = [
        once | {"id": "a", "trigger_args": {"when": "2090-07-01T09:00"}, "namespace": "bot", "owner": "ada"},
        once | {"id": "b", "trigger_args": {"when": "2090-07-02T09:00:00Z"}},
        RULE | {"id": "c", "start_at": "2090-01-01T00:00Z"},
        *[random] * 3,
    ]
    cli("import", stdin=ndjson(*records).encode())
    *randoms, c, a, b = cli("list")
    assert [(each["next_fire_at"], each["namespace"], each["owner"]) for each in (a, b, c)] == [
        ("2090-07-01T03:30:00Z", "bot", "ada"),
        ("2090-07-02T09:00:00Z", None, None),
        ("2090-01-01T09:00:00Z", None, None),
    ]
    assert len({tuple(each["random_config"]["fire_times"]) for each in randoms}) == 3
