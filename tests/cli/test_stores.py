"""Opening a store: a new one, the older program's, and what is none."""

import json
import socket
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from tests.processes import database_url

OLDER = Path(__file__).with_name("older_store.sql").read_text("utf-8")
ONE_SHOT, INTERVAL, RANDOM = "r_0a1b2c3d4e5f", "r_1b2c3d4e5f60", "r_2c3d4e5f6071"

once = pytest.mark.once


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def older_tables(path):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {name: list(map(dict, database.execute(f"SELECT * FROM {name}"))) for name in ("rules", "runs")}


@pytest.fixture
def older(standalone, tmp_path):
    return standalone(execute(tmp_path / "older.sqlite3", OLDER))


@once
def test_the_older_store_is_adopted_with_ids_plans_and_log(older):
    before = older_tables(older.db)
    rules = {each["id"]: each for each in older("list", "--all")}
    assert len(rules) == 3
    for row in before["rules"]:
        payload, config = row["payload_json"], row["random_config_json"] or "null"
        expected = {name: value for name, value in row.items() if not name.endswith("_json")}
        expected |= {"payload": json.loads(payload), "random_config": json.loads(config)}
        expected |= {} if row["enabled"] else {"next_fire_at": None, "status": "completed"}
        assert expected.items() <= rules[row["id"]].items()
    for row, entry in zip(reversed(before["runs"]), older("log"), strict=True):
        expected = {name: value for name, value in row.items() if name != "event_json"}
        assert (expected | {"event": json.loads(row["event_json"])}).items() <= entry.items()
    assert older_tables(older.db) == before


@once
def test_adopted_rules_carry_on_where_they_were(older):
    assert [event["rule_id"] for event in older.lines("run-due", "--now", "2027-02-01T10:00:00Z")] == [INTERVAL]
    assert len(older("log", INTERVAL)) == 4
    events = older.lines("run-due", "--now", "2027-02-01T15:41:09Z")
    assert {event["rule_id"]: event["type"] for event in events}[RANDOM] == "scheduler.fire"
    assert older("show", RANDOM)["next_fire_at"] == "2027-02-01T16:58:30Z"


@once
def test_adoption_happens_once_even_if_a_rule_is_pruned_later(older):
    assert older("prune", "--older-than", "1d")["schedules"] == 1
    assert ONE_SHOT in older.refusal("show", ONE_SHOT)


@once
def test_commands_at_once_adopt_the_older_store_once(older):
    processes = [older.start("log") for _ in range(3)]
    assert [(each.wait(120), each.stderr) for each in processes] == [(0, "")] * 3
    assert [len(json.loads(each.stdout)) for each in processes] == [4] * 3


@once
def test_a_store_from_before_labels_and_random_rules_is_adopted(older):
    drops = "".join(f"ALTER TABLE rules DROP {name};" for name in ("namespace", "target", "random_config_json"))
    execute(older.db, f"DELETE FROM rules WHERE id = '{RANDOM}'; UPDATE rules SET enabled = 0; {drops}")
    assert {each["id"]: each["status"] for each in older("list", "--all")} == {
        ONE_SHOT: "completed",
        INTERVAL: "cancelled",
    }


@once
def test_an_unreadable_older_rule_is_kept_as_broken_until_it_is_given_a_timing(older):
    execute(older.db, "UPDATE rules SET random_config_json = replace(random_config_json, 'Berlin', 'Atlantis')")
    assert {each["id"]: each["status"] for each in older("list")} == {INTERVAL: "scheduled", RANDOM: "broken"}
    assert "Europe/Atlantis" in older("show", RANDOM)["reason"]
    mended = older("update", RANDOM, "--every", "1h")
    assert (mended["enabled"], mended["payload"]) == (True, {"text": "Stand up."})


@once
@pytest.mark.parametrize("content", [b"\n", b"my notes", b"my notes\n" * 1000])
def test_a_file_that_is_no_database_is_refused_unharmed(standalone, tmp_path, content):
    path = tmp_path / "notes.txt"
    path.write_bytes(content)
    for command in "list", "migrate":
        assert "not a scheduler store" in standalone(path).refusal(command)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)


@once
def test_another_programs_database_gets_the_tables_only_from_migrate(standalone, tmp_path):
    cli = standalone(execute(tmp_path / "shop.db", "CREATE TABLE rules (x); CREATE TABLE runs (y);"))
    content = cli.db.read_bytes()
    assert "another program's database" in cli.refusal("list")
    assert (list(tmp_path.iterdir()), cli.db.read_bytes()) == ([cli.db], content)
    cli("migrate")
    assert cli("list") == []


@once
def test_a_store_from_a_newer_release_is_refused_unharmed(cli):
    execute(cli.db, "INSERT INTO django_migrations VALUES (NULL, 'django_chronis', '9999_later', '2090-01-01')")
    content = cli.db.read_bytes()
    for command in "list", "migrate":
        assert "newer release" in cli.refusal(command)
    assert cli.db.read_bytes() == content


@once
@pytest.mark.parametrize(
    ("db", "cause"),
    [
        ("", "path"),
        (":memory:", "nothing would be kept"),
        ("sqlite://", "nothing would be kept"),
        (".", "is not a file"),
        (f"{__file__}/store", "cannot be opened"),
        ("redis://ada:hunter2@localhost/0", "redis://"),
        ("postgres:/ada:hunter2@localhost/db", "lacks the //"),
        ("postgres://ada:hunter2@localhost", "names no database"),
        ("postgres://ada:hunter2@localhost:port/db", "cannot be read"),
        ("mysql://ada:hunter2/x@localhost/db", "percent-encode"),
        ("mysql://ada:12#hunter2@localhost/db", "percent-encode"),
        ("postgresql://ada:hunter2@localhost/db", "django-chronis[postgres]"),
        ("mariadb://ada:hunter2@localhost/db", "django-chronis[mysql]"),
    ],
)
def test_an_unusable_address_is_refused_without_its_password(standalone, tmp_path, monkeypatch, db, cause):
    monkeypatch.chdir(tmp_path)
    for driver in "psycopg", "psycopg2", "MySQLdb":
        monkeypatch.setitem(sys.modules, driver, None)
    line = standalone(db).refusal("list")
    assert cause in line
    assert "hunter2" not in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.databases("postgresql", "mysql")
def test_a_server_that_is_down_is_one_line_without_the_password(standalone):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line = standalone(f"{connection.vendor}://ada:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db").refusal("list")
    assert "cannot be opened" in line
    assert "hunter2" not in line


@pytest.mark.databases("postgresql", "mysql")
def test_a_server_gets_its_tables_only_from_migrate_and_they_hold_any_character(standalone, transactional_db):
    name = f"test_chronis_{uuid.uuid4().hex}"
    cli = standalone(f"{database_url().rpartition('/')[0]}/{name}")
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}{' CHARACTER SET latin1' if connection.vendor == 'mysql' else ''}")
        try:
            assert "migrate" in cli.refusal("list")
            assert cli("migrate") == cli("migrate") == {"database": connection.vendor, "up_to_date": True}
            rule = cli.create("--in", "1h", "--payload", '{"text": "🌱"}')
            assert cli("update", rule["id"], "--title", "물 🌱")["title"] == "물 🌱"
            assert cli("fire-now", rule["id"])["payload"] == {"text": "🌱"}
        finally:
            cursor.execute(f"DROP DATABASE {name}")
