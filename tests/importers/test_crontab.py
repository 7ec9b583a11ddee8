import io
import json
import subprocess

import pytest
from django.core.management import CommandError, call_command

from django_chronis import scheduler
from django_chronis.models import Run
from tests.history import at, history
from tests.importers.sources import carry, job_named, paste, recorder, slots

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("clock")]

CRONTAB = """\
MAILTO=ops@example.com
# 0 1 * * * python manage.py flush
# Keep the session
# table small.
30 11 * * *  cd /srv/shop && venv/bin/python manage.py clearsessions >> /var/log/shop.log 2>&1

CRON_TZ="Asia/Seoul"
@daily\tflock -n /tmp/lock /srv/shop/manage.py check --tag 'models'  # A remark.
0 2 * * * pg_dump shop > /backup/$(date +%F).sql
"""


def only(command):
    (line,) = carry("crontab", text=f"0 11 * * * {command}").values()
    return line


def run(capsys, *arguments):
    call_command("chronis", "import-from", *map(str, arguments))
    return capsys.readouterr().out


def test_lines_that_call_manage_py_become_jobs_and_the_others_are_listed(clock):
    sessions, check, backup = carry("crontab", text=CRONTAB).values()
    assert [line["outcome"] for line in (sessions, check, backup)] == ["imported", "imported", "skipped"]
    assert "call scheduler.command('clearsessions')" in sessions["note"]
    assert "read in UTC" in sessions["note"]
    assert backup["note"].startswith("Line 9: It does not call manage.py")
    first, second = job_named("manage.py clearsessions"), job_named("manage.py check --tag models")
    assert (first.metadata, first.overlap) == ({"description": "Keep the session table small."}, "allow")
    assert (second.metadata, second.overlap, second.timezone) == ({}, "skip", "Asia/Seoul")
    calls = recorder("manage.py check")
    clock.advance(hours=5)
    assert (history(second), calls) == (["15:00 succeeded"], [(("--tag", "models"), {})])


def test_a_second_import_knows_lines_that_were_moved_or_respaced_and_a_doubled_line_is_two_jobs():
    carry("crontab", text=CRONTAB)
    carry("crontab", text="\r\n\r\n" + CRONTAB.replace(" ", "  ").replace("\n", "\r\n").replace("shop.log", "x.log"))
    assert len(scheduler.query_jobs()) == 2
    carry("crontab", text="30 11 * * * ./manage.py clearsessions\n" * 2)
    assert len(scheduler.query_jobs()) == 3


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("www-data /srv/venv/bin/python3.12 -u /srv/shop/manage.py check a", "left out: www-data."),
        ('. venv/bin/activate; cd "/srv/my shop"; $PYTHON manage.py check a &>/dev/null', ""),
        ("www-data cd /srv && ./manage.py check a", "left out: www-data."),
        ("export A=1 && B=2 nice -n 5 python manage.py check a", "left out: A=1 B=2 nice -n 5."),
        ("/bin/bash -lc 'cd $HOME && python manage.py check a' >/dev/null", "left out: /bin/bash -lc."),
        ("python manage.py check a 2>&1 | /usr/bin/logger -t shop", ""),
        (r"python manage.py check a >> /log/$(date +\%F).log", ""),
        ("django-admin check --settings other.settings a", "--settings 'other.settings'"),
        ("python manage.py check a --settings=other", "--settings 'other'"),
    ],
)
def test_what_surrounds_the_command_is_left_out(command, note):
    said = only(command)["note"]
    assert note in said if note else "left out" not in said
    assert [(job.function, list(job.args)) for job in scheduler.query_jobs()] == [("manage.py check", ["a"])]


@pytest.mark.parametrize(
    "arguments",
    [
        r"""'a  b' "c 'd'" e\ f '' --x="1;2" """,
        r"""'$HOME' "\$x" "a\\b" \* '>' "&&" a#b '$(x)' 물 "*" # no""",
        "2 >&1 3",
    ],
)
def test_the_arguments_are_those_that_a_shell_would_pass(arguments):
    only(f"./manage.py check {arguments}")
    passed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {arguments}"], text=True)
    assert [list(job.args) for job in scheduler.query_jobs()] == [passed.splitlines()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("@reboot ./manage.py check", "not a time"),
        ("0 25 * * * ./manage.py check", "not a valid hour"),
        ("0 2 * * python manage.py check", "not a valid weekday"),
        ("0 0 2 * * * python manage.py check", "more than five"),
        ("python manage.py check", "no timing"),
        ("@daily ./manage.py", "names no command"),
        ("@daily ./manage.py chek", "Did you mean 'check'"),
        ("@daily ./manage.py check && ./manage.py clearsessions", "also runs"),
        ("@daily ./manage.py check; ./manage.py check", "also runs"),
        ("@daily test -f /on && ./manage.py check", "also runs 'test -f /on'"),
        ("@daily ./manage.py dumpdata | gzip > dump.gz", "also runs 'gzip'"),
        (r"@daily ./manage.py check --day=$(date +\%F)", "works out its argument"),
        ('@daily ./manage.py check "$DAY"', "works out its argument"),
        ("@daily ./manage.py check *.csv", "works out its argument"),
        ("@daily ./manage.py check 50%", "bare %"),
        ("@daily ./manage.py check 'open", "unmatched"),
        ("@daily ./manage.py shell < script.py", "needs a shell"),
        ("CRON_TZ=Europe/Berlim\n@daily ./manage.py check", "Did you mean 'Europe/Berlin'"),
    ],
)
def test_a_line_that_a_job_could_not_repeat_is_refused_with_its_number(text, cause):
    (line,) = carry("crontab", text=text).values()
    assert (line["outcome"], cause in line["note"]) == ("refused", True), line
    assert line["note"].startswith(f"Line {len(text.splitlines())}: ")
    assert scheduler.query_jobs() == []


def test_an_escaped_percent_sign_is_one():
    only(r"./manage.py check '50\%'")
    assert list(scheduler.query_jobs()[0].args) == ["50%"]


def test_the_command_reads_a_file_or_stdin_and_print_stores_nothing(tmp_path, capsys, monkeypatch):
    (tmp_path / "crontab").write_text(CRONTAB, encoding="utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CRONTAB.encode())))
    report = run(capsys, "crontab", tmp_path / "crontab", "--dry-run")
    assert [line["outcome"] for line in json.loads(report)] == ["would_import", "would_import", "skipped"]
    assert run(capsys, "crontab", "-", "--dry-run") == report
    assert "@scheduler.cron('30 11 * * *').config(" in run(capsys, "crontab", tmp_path / "crontab", "--print")
    assert scheduler.query_jobs() == []


@pytest.mark.parametrize(
    ("source", "content", "cause"),
    [
        ("crontab", None, "Name the file"),
        ("django-q", b"", "Leave the file out"),
        ("crontab", CRONTAB.encode("utf-16"), "Save it as UTF-8"),
        ("crontab", CRONTAB.encode("utf-16-le"), "Save it as UTF-8"),
        ("crontab", b"\n" * (2**20 + 1), "larger than 1 MiB"),
        ("crontab", b"x" * 5000, "Line 1 has over"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_crontab_is_refused_whole(tmp_path, capsys, source, content, cause):
    (tmp_path / "file").write_bytes(content or b"")
    with pytest.raises((SystemExit, CommandError)) as caught:
        run(capsys, source, *([] if content is None else [tmp_path / "file"]))
    assert cause in str(caught.value) + capsys.readouterr().err


def test_printed_declarations_run_the_real_command(clock, tmp_path):
    text = CRONTAB + "# '''\"\x0c\n0 20 * * * ./manage.py shell -c 'print(\"a\\nb\")'\n@daily x\x0craise SystemExit"
    assert paste("crontab", tmp_path, text=text).refused == 0
    clock.advance(hours=1)
    (job,) = [job for job in scheduler.query_jobs() if "shell" in job.name]
    assert job.metadata == {"description": "'''\""}
    assert Run.objects.get(id=scheduler.get_runs(job.job_id)[0].run_id).log.splitlines()[-2:] == ["a", "b"]
    assert slots("manage.py check --tag models", 2) == [at("15:00"), at("01-05 15:00")]


def test_an_imported_job_runs_once_its_command_is_registered(clock):
    only("python manage.py check --tag models")
    scheduler.command("check")
    clock.advance(hours=1)
    assert "no issues" in Run.objects.get().log


def test_an_empty_crontab_gets_a_warning(tmp_path, capsys):
    (tmp_path / "crontab").write_text("# Nothing.\n")
    call_command("chronis", "import-from", "crontab", str(tmp_path / "crontab"))
    assert "has no line to run" in capsys.readouterr().err
