import json
import re
import shlex
import sys
from datetime import datetime, timedelta

import pytest

from django_chronis.cli.parser import Parser, add_commands

pytestmark = pytest.mark.once

AT = "2090-01-02T10:00:00Z"  # A Monday.
COMMANDS = (
    "create list show update cancel snooze unsnooze log run-due fire-now daemon pause resume skip next why status "
    "export import prune migrate mcp import-from"
)


def ids(rules):
    return [each["id"] for each in rules]


@pytest.mark.parametrize("command", COMMANDS.split())
def test_every_help_has_examples_that_parse(command, capsys):
    parser = Parser(prog="agent-scheduler")
    add_commands(parser, "agent-scheduler", site=False)
    with pytest.raises(SystemExit, match="0"):
        parser.parse_args([command, "--help"])
    examples = capsys.readouterr().out.partition("\nexample:\n")[2].splitlines()
    assert examples
    for example in examples:
        words = shlex.split(re.split(" [<>] ", example)[0])
        assert words[:2] == ["agent-scheduler", command]
        parser.parse_args(words[1:])


def test_a_rule_has_the_documented_keys(cli):
    rule = cli.create("--at", AT, "--every", "90m", "--namespace", "bot", "--payload", '{"a": 1}')
    assert re.fullmatch("r_[0-9a-f]+", rule["id"])
    assert rule == cli("show", rule["id"])
    expected = {
        "title": "a rule",
        "schedule_kind": "interval",
        "next_fire_at": AT,
        "enabled": True,
        "interval_seconds": 5400,
        "payload": {"a": 1},
        "namespace": "bot",
        "target": None,
        "random_config": None,
    }
    assert expected.items() <= rule.items()


@pytest.mark.parametrize("timing", [("--in", "10m"), ("--every", "10m"), ("--cron", "0 3 * * *")])
def test_a_rule_is_due_at_exactly_the_time_that_is_printed(cli, timing):
    due = cli.create(*timing)["next_fire_at"]
    assert cli.lines("run-due", "--now", datetime.fromisoformat(due) - timedelta(seconds=1)) == []
    [event] = cli.lines("run-due", "--now", due)
    assert (event["type"], event["scheduled_for"], event["fired_at"]) == ("scheduler.fire", due, due)


def test_a_snoozed_rule_is_due_at_exactly_the_time_that_is_printed(cli):
    due = cli("snooze", cli.create("--at", AT)["id"], "--for", "10m")["next_fire_at"]
    assert [event["scheduled_for"] for event in cli.lines("run-due", "--now", due)] == [due]


def test_the_grace_is_inclusive_and_a_missed_one_shot_is_disabled(cli):
    patient = cli.create("--at", AT, "--grace", "61s")
    late = cli.create("--at", AT, "--target", "main")
    events = {event["rule_id"]: event for event in cli.lines("run-due", "--now", "2090-01-02T10:01:01Z")}
    assert events[patient["id"]]["type"] == "scheduler.fire"
    assert events[late["id"]] == {
        "type": "scheduler.missed",
        "rule_id": late["id"],
        "title": "a rule",
        "scheduled_for": AT,
        "detected_at": "2090-01-02T10:01:01Z",
        "missed_by_seconds": 61,
        "payload": {},
        "target": "main",
    }
    assert cli("show", late["id"])["enabled"] is False
    [entry] = cli("log", late["id"])
    assert (entry["status"], entry["fired_at"], entry["event"]) == (
        "missed",
        "2090-01-02T10:01:01Z",
        events[late["id"]],
    )


def test_downtime_gives_one_missed_event_and_the_next_future_slot(cli):
    rule = cli.create("--at", AT, "--every", "1h")
    assert [event["type"] for event in cli.lines("run-due", "--now", "2090-01-02T15:30:00Z")] == ["scheduler.missed"]
    assert cli("show", rule["id"])["next_fire_at"] == "2090-01-02T16:00:00Z"


def test_a_random_plan_is_followed_and_never_redrawn(cli):
    rule = cli.create("--random-daytime", "--window", "00:00-24:00", "--count", "3", "--timezone", "Asia/Seoul")
    first, second, _ = rule["random_config"]["fire_times"]
    assert [event["scheduled_for"] for event in cli.lines("run-due", "--now", first)] == [first]
    later = cli("update", rule["id"], "--title", "renamed", "--random-daytime", "--count", "3")
    assert later["next_fire_at"] == second
    assert later["random_config"] == rule["random_config"] | {"fire_index": 1}


def test_a_second_create_with_the_same_id_returns_the_first_rule(cli):
    first = cli.create("--id", "mine", "--at", AT)
    assert cli.create("--id", "mine", "--in", "1h") == first
    assert "another owner" in cli.refusal("create", "--title", "t", "--id", "mine", "--in", "1h", "--owner", "bob")


def test_a_create_that_an_existing_id_makes_void_says_so(cli):
    def warning(*flags):
        return cli.run("create", "--id", "mine", "--title", "t", "--at", AT, *flags).stderr

    assert (warning(), warning()) == ("", "")
    assert "has another title or payload" in warning("--payload", '{"a": 1}')
    cli("cancel", "mine")
    assert "is cancelled" in warning()


def test_update_changes_only_what_it_is_given(cli):
    rule = cli.create("--at", AT, "--every", "1h", "--namespace", "bot", "--target", "main", "--payload", '{"a": 1}')
    assert cli("update", rule["id"]) == rule
    assert cli("update", rule["id"], "--every", "60m")["next_fire_at"] == AT
    moved = cli("update", rule["id"], "--at", "2090-02-01T00:00Z", "--namespace", "", "--payload", "{}")
    expected = {"next_fire_at": "2090-02-01T00:00:00Z", "interval_seconds": 3600, "namespace": None, "target": "main"}
    assert (expected | {"payload": {}}).items() <= moved.items()
    assert cli("update", rule["id"], "--cron", "@daily")["schedule_kind"] == "cron"


@pytest.mark.parametrize("timing", [("--in", "1h"), ("--every", "1h")])
def test_a_new_time_enables_a_cancelled_rule(cli, timing):
    rule = cli.create(*timing)
    assert cli("cancel", rule["id"])["enabled"] is False
    assert cli("update", rule["id"], "--title", "still off")["enabled"] is False
    assert cli("update", rule["id"], *timing)["enabled"] is True


def test_list_is_soonest_first_and_hides_ended_and_paused_rules(cli):
    for name, delay in ("late", "3h"), ("soon", "1h"), ("ended", "1m"), ("paused", "2h"):
        cli.create("--id", name, "--in", delay, "--owner", name)
    cli("cancel", "ended")
    assert cli("pause", "paused", "--until", AT)["paused_until"] == AT
    assert ids(cli("list")) == ["soon", "late"]
    assert ids(cli("list", "--all")) == ["soon", "paused", "late", "ended"]
    assert ids(cli("list", "--limit", 1)) == ["soon"]
    assert ids(cli("list", "--owner", "late")) == ["late"]
    assert cli("resume", "paused")["enabled"] is True


def test_run_due_takes_only_its_route_and_limit(cli):
    for minute, namespace in enumerate(["bot", "other", "bot", "bot"]):
        cli.create("--id", minute, "--at", f"2090-01-02T09:0{minute}Z", "--namespace", namespace)

    def taken(*flags):
        return [event["rule_id"] for event in cli.lines("run-due", "--now", AT, *flags)]

    assert taken("--namespace", "bot", "--limit", 2) == ["0", "2"]
    assert taken() == ["1", "3"]
    assert [entry["rule_id"] for entry in cli("log", "--namespace", "other")] == ["1"]
    assert len(cli("log", "--limit", 3)) == 3


def test_fire_now_uses_up_a_one_shot_unless_it_is_kept(cli):
    rule = cli.create("--at", AT)
    kept = cli("fire-now", rule["id"], "--keep")
    assert cli("show", rule["id"])["next_fire_at"] == AT
    used = cli("fire-now", rule["id"])
    assert cli.lines("run-due", "--now", AT) == []
    assert [(entry["id"], entry["status"]) for entry in cli("log")] == [
        (used["run_id"], "emitted"),
        (kept["run_id"], "emitted"),
    ]


def test_next_previews_without_storing(cli):
    times = cli("next", "--at", AT, "--every", "12h", "--limit", 3)
    assert times == [AT, "2090-01-02T22:00:00Z", "2090-01-03T10:00:00Z"]
    assert cli("list", "--all") == []


def test_why_explains_a_slot(cli):
    rule = cli.create("--at", AT, "--every", "1h")
    cli.lines("run-due", "--now", "2090-01-02T10:30Z")
    assert cli("why", rule["id"], "--at", AT)["code"] == "missed"


def test_status_exits_1_while_nothing_polls(cli):
    cli.create("--in", "0s")
    result = cli.run("status")
    assert (result.status, result.lines[0]["healthy"], result.lines[0]["due_rules"]) == (1, False, 1)


def test_only_prune_deletes_history(cli):
    cli.create("--at", "2001-01-01T00:00Z")
    cli.lines("run-due", "--now", "2001-01-01T00:00Z")
    assert cli.lines("run-due") == []
    assert cli("prune", "--older-than", "5000w") == {"runs": 0, "schedules": 0}
    assert cli("prune", "--older-than", "1d") == {"runs": 1, "schedules": 1}


def test_a_past_time_is_stored_with_a_warning(cli):
    result = cli.run("create", "--title", "t", "--at", "2001-01-01T00:00Z")
    assert result.status == 0
    assert re.fullmatch("warning: .*recorded as missed.*\n", result.stderr)


def test_a_table_keeps_a_title_on_its_line(cli):
    cli("create", "--id", "a", "--title", "물\n\x1b[2J", "--at", AT)
    assert cli.run("list", "--output", "table").stdout.splitlines() == [
        "ID  STATUS     NEXT_FIRE_AT          TITLE        DESCRIPTION",
        "a   scheduled  2090-01-02T10:00:00Z  물\\n\\x1b[2J  Once, at 2090-01-02 10:00 (UTC)",
    ]


@pytest.mark.parametrize(
    "command", ["show a", "log", "why a", "next --every 1h", "fire-now a", "prune", "migrate", "cancel a"]
)
def test_other_commands_print_tables_too(cli, command):
    cli.create("--id", "a", "--in", "1h")
    result = cli.run(*command.split(), "--output", "table")
    assert result.status == 0
    assert re.match(r"\w+  ", result.stdout)


TEXT = json.dumps({"text": "물 주기 — café 🌱"}, ensure_ascii=False, indent=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_payload_is_the_same_however_it_was_saved(cli, tmp_path, encoding):
    data = f"{TEXT}\n".replace("\n", "\r\n").encode(encoding)
    (tmp_path / "payload.json").write_bytes(data)
    assert cli.create("--in", "1h", "--payload-file", tmp_path / "payload.json")["payload"] == json.loads(TEXT)
    assert cli.create("--in", "1h", "--payload-stdin", stdin=data)["payload"] == json.loads(TEXT)


BAD_PAYLOADS = {
    "not valid JSON": b"{'a': 1}",
    "is empty": b"\r\n",
    "not a JSON object": b"[1]",
    "Save it as UTF-8": '{"a": "café"}'.encode("cp1252"),
    "JSON cannot hold": b'{"a": NaN}',
    "holds a NUL": b'{"a": "\\u0000"}',
    "nested more than 30": b'{"a":' * 100_000,
    "larger than 1 MiB": b'{"a": "%s"}' % (b"x" * 2**20),
    "stdin is larger": b" " * (2**24 + 1),
}


@pytest.mark.parametrize("cause", BAD_PAYLOADS)
def test_a_bad_payload_is_refused_in_one_line(cli, cause):
    assert cause in cli.refusal("create", "--title", "t", "--in", "1h", "--payload-stdin", stdin=BAD_PAYLOADS[cause])
    assert cli("list", "--all") == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("create --in 1h", "--title"),
        ("create --title t", "Say when"),
        ("create --title t --in 10", "10"),
        ("create --title t --in 1M", "1M"),
        ("create --title t --every 0s", "too short"),
        ("create --title t --in 1h --at 2090-01-01T00:00Z", "--at and --in cannot be combined"),
        ("create --title t --in 1h --window 09:00-10:00", "cannot be combined"),
        ("create --title t --random-daytime --count 2", "needs --window"),
        ("create --title t --cron '0 0 30 2 *'", "never"),
        ("create --title t --in 1h --timezone Europe/Berlim", "Europe/Berlin"),
        ("create --title t --in 1h --payload-file missing.json", "No such file"),
        ("create --title t --in 1h --payload {} --payload-stdin", "not allowed with"),
        ("create --title t --in 1h --id a/b", "no slash"),
        ("create --title t --in 1h --owner ''", "owner"),
        *((f"{command} nope", "'nope'") for command in ("show", "update", "cancel", "log", "fire-now", "why")),
        ("snooze nope --for 1h", "'nope'"),
        ("snooze nope", "--for --until"),
        ("list --limit 0", "whole number"),
        ("daemon --poll-interval nan", "--poll-interval"),
        ("run-due --now tomorrow", "tomorrow"),
        ("import-from django-q", "manage.py chronis"),
        ("postgres://ada:hunter2@localhost/db list", "ada:***@"),
    ],
)
def test_a_mistake_is_one_line_and_stores_nothing(cli, command, cause):
    assert cause in cli.refusal(*shlex.split(command))
    assert cli("list", "--all") == []


def test_mcp_names_its_extra_when_that_is_missing(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "django-chronis[mcp]" in cli.refusal("mcp")
