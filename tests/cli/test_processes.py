"""What only real processes, pipes and signals can show."""

import json
import os
import re
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.programs import PROGRAM
from tests.processes import database_url, wait_until

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
WALK = """
set -e
agent-scheduler create --title "check the draft" --namespace "claude-code" --target "session:main" --in 10m \
  --payload '{"type":"agent.reminder","text":"Check the draft."}' --id r_abc123
agent-scheduler create --title "daily check" --in 10m --payload-file payload.json
cat payload.json | agent-scheduler create --title "daily check" --in 0s --payload-stdin
agent-scheduler update r_abc123 --in 1h --payload '{"type":"agent.reminder","text":"Check the draft later."}'
agent-scheduler snooze r_abc123 --for 10m
agent-scheduler create --title "daytime check-in" --random-daytime --window 09:00-22:30 \
  --timezone America/Los_Angeles --count-range 2-3 --payload '{"type":"agent.check_in"}'
agent-scheduler run-due --output ndjson --limit 1
agent-scheduler list
agent-scheduler show r_missing
"""


def statuses(cli):
    with closing(sqlite3.connect(cli.db, timeout=30)) as database:
        return [status for (status,) in database.execute("SELECT status FROM django_chronis_run")]


def due_rules(count):
    record = {"format": 1, "trigger_type": "date", "trigger_args": {"when": "2020-01-01T00:00Z"}}
    return "\n".join(json.dumps(record | {"id": f"r_{number}"}) for number in range(count)).encode()


@pytest.mark.once
def test_a_shell_with_no_site_can_use_the_installed_command(tmp_path):
    (tmp_path / "payload.json").write_text('{"text": "물"}', "utf-8")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {"HOME": str(tmp_path), "PATH": path, "LC_ALL": "C", "DJANGO_SETTINGS_MODULE": "some.other.site"}
    done = subprocess.run(["sh", "-c", WALK], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    first, from_file, due, updated, snoozed, random, event, listed = map(json.loads, done.stdout.splitlines())
    assert done.stderr.splitlines() == [
        f"warning: r_abc123 was not due until {updated['next_fire_at']}, "
        f"so this brings its fire forward to {snoozed['next_fire_at']}.",
        "error: No schedule has the id 'r_missing'.",
    ]
    assert from_file["payload"] == due["payload"] == event["payload"] == {"text": "물"}
    assert first["next_fire_at"] <= snoozed["next_fire_at"] < updated["next_fire_at"]
    assert random["next_fire_at"] in random["random_config"]["fire_times"]
    assert list(event) == ["type", "rule_id", "run_id", "title", "scheduled_for", "fired_at", "payload"]
    assert re.fullmatch(f"run_\\w+ {TIME} {TIME}", "{run_id} {scheduled_for} {fired_at}".format(**event))
    assert {each["id"] for each in listed} == {first["id"], from_file["id"], random["id"]}
    folder = tmp_path / ".agent-scheduler"
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())}
    assert modes == {".agent-scheduler": 0o700, "scheduler.sqlite3": 0o600, "scheduler.sqlite3.lock": 0o600}


@pytest.mark.once
@pytest.mark.both_djangos
def test_eight_first_commands_at_once_share_one_new_store(standalone, tmp_path):
    cli = standalone(tmp_path / "new" / "store.sqlite3")
    processes = [cli.start("create", "--title", "t", "--in", "1h", "--id", f"r_{each % 7}") for each in range(8)]
    assert [(each.wait(120), each.stderr) for each in processes] == [(0, "")] * 8
    assert len(cli("list")) == 7


def test_two_daemons_print_no_event_twice(standalone, transactional_db):
    cli = standalone(database_url())
    daemons = [cli.start("daemon", "--poll-interval", "0.05", "--output", "ndjson") for _ in range(2)]
    wait_until(lambda: len(cli.run("status").lines[0]["workers"]) == 2)
    cli("import", stdin=due_rules(450))
    # Seen while both still run, so each line was flushed as it was written.
    wait_until(lambda: sum(each.stdout.count("\n") for each in daemons) >= 450)
    assert [each.stop() for each in daemons] == [0, 0]
    printed = [json.loads(line)["rule_id"] for each in daemons for line in each.stdout.splitlines()]
    assert sorted(printed) == sorted(f"r_{number}" for number in range(450))
    assert not any("ERROR" in each.stderr or "locked" in each.stderr for each in daemons)


@pytest.mark.once
@pytest.mark.parametrize("command", ["run-due", "daemon", "fire-now a"])
def test_an_event_that_met_a_closed_pipe_comes_again_at_the_next_poll(cli, command):
    cli.create("--id", "a", "--in", "0s", "--grace", "1h")
    reader, writer = os.pipe()
    os.close(reader)
    with cli.piped(*command.split(), stdout=writer) as process:
        os.close(writer)
        [line] = process.stderr.readlines()
    assert process.returncode == 2
    assert "Broken pipe" in line
    [entry] = cli("log")
    assert entry["status"] == "pending"
    assert cli.lines("run-due") == [entry["event"]]


@pytest.mark.once
def test_with_no_stdout_at_all_no_event_is_taken(cli):
    cli.create("--in", "0s")
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *PROGRAM, "--db", cli.db, "run-due"], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert cli("log") == []


@pytest.mark.once
def test_an_event_comes_again_after_a_kill_between_storing_and_printing(cli):
    too_big_for_a_pipe = json.dumps({"text": "x" * 500_000}).encode()
    cli.create("--in", "0s", "--grace", "1h", "--payload-stdin", stdin=too_big_for_a_pipe)
    with cli.piped("daemon", CHRONIS_LEASE="1") as doomed:
        try:
            wait_until(lambda: statuses(cli) == ["running"])
        finally:
            doomed.kill()
    [entry] = cli("log")
    heir = cli.start("daemon", "--limit", "1")
    assert heir.wait() == 0
    assert json.loads(heir.stdout) == entry["event"]
    assert statuses(cli) == ["emitted"]


@pytest.mark.once
def test_manage_py_reports_a_mistake_in_one_line_with_status_2(site):
    processes = [site.start("chronis", "show", "nope"), site.start("chronis", "list", "--nope")]
    assert [(each.wait(), each.stdout, each.stderr.count("\n")) for each in processes] == [(2, "", 1)] * 2
