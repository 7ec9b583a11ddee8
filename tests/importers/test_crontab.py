import io
import json
import subprocess
from importlib.resources import files

import pytest
from django.core.management import CommandError, call_command

from django_chronis import SchedulerError, scheduler
from django_chronis.importers import crontab, declarations_from, import_from
from django_chronis.models import Run
from tests.history import at, history
from tests.importers.sources import carry, job_named, paste, recorder, slots

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("clock")]


@pytest.fixture(autouse=True)
def _machine_on_utc(monkeypatch):
    monkeypatch.setattr(crontab, "MACHINES_ZONE", files("tzdata.zoneinfo") / "UTC")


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
        ("export A=1 && B=2 nice -n 5 python manage.py check a", "left out: A=… B=… nice -n 5."),
        ("/bin/bash -lc 'cd $HOME && python manage.py check a' >/dev/null", "left out: /bin/bash -lc."),
        ("python manage.py check a 2>&1 | /usr/bin/logger -t shop", ""),
        (r"python manage.py check a >> /log/$(date +\%F).log", ""),
        ("django-admin check --settings tests.site.settings a", ""),
        ("cd /srv && venv/bin/python -m django check a", ""),
        ("cd /srv && python -m manage check a", ""),
        ("M=/srv/manage.py; python ${M} check a", "left out: M=…."),
        ("su - shop -c 'cd app && ./manage.py check a'", "left out: su - shop -c."),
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
    text = (
        CRONTAB
        + "# '''\"\x0c\n0 20 * * * /srv/shop/manage.py shell -c 'print(\"a\\nb\")'\n@daily x\x0craise SystemExit"
    )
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


def outcomes(text, **options):
    return [
        line["outcome"] for line in import_from(scheduler.gateway.caller(name="cli"), "crontab", text=text, **options)
    ]


def test_an_imported_command_has_a_process_of_its_own():
    only("./manage.py check")
    assert job_named("manage.py check").isolate


@pytest.mark.parametrize(
    "variables",
    [
        'MANAGE="/srv/venv/bin/python /srv/shop/manage.py"',
        "MANAGE = /srv/shop/manage.py",
        "MANAGE=python -m django",
    ],
)
@pytest.mark.parametrize("call", ["$MANAGE", "nice ${MANAGE}", "sh -c 'cd /srv && $MANAGE"])
def test_a_command_that_is_called_through_a_variable_is_imported(variables, call):
    assert outcomes(f"{variables}\n20 2 * * * {call} clearsessions" + "'" * call.count("'")) == ["imported"]
    assert job_named("manage.py clearsessions").function == "manage.py clearsessions"


@pytest.mark.parametrize(
    "text",
    [
        "@daily $MANAGE clearsessions",
        "@daily $MANAGE a_command_of_another_site",
        "@daily $RUN check",
        "@daily /srv/shop/run.sh check",
        "@daily www-data /usr/local/bin/shop clearsessions",
        "@daily docker compose run web clearsessions",
        "@daily ssh shop 'cd /srv && ./manage.py check'",
        "@daily echo manage.py flush",
        "@daily (cd /srv && ./manage.py check)",
        "@daily python -c 'import shop; call_command(\"check\")'",
        "M=cd /srv && ./manage.py\n@daily eval $M check",
    ],
)
def test_a_call_that_cannot_be_read_is_refused_and_not_passed_over(text):
    assert outcomes(text) == ["refused"]


@pytest.mark.parametrize(
    "command",
    ["apt-get check", "test -x /bin/a && /bin/a", "rm /var/log/manage.py.log", "sh -c 'date; ls'", "$HOME/backup.sh"],
)
def test_other_programs_are_left_to_cron(command):
    assert only(command)["outcome"] == "skipped"


@pytest.mark.parametrize(
    ("ours", "theirs", "project"),
    [
        ("cd /srv/prod && ./manage.py", "cd /srv/demo && ./manage.py", "/srv/prod/"),
        ("python /srv/prod/manage.py", "cd /srv/prod && python ../demo/manage.py", "/srv/prod"),
        ("cd /srv/prod && django-admin", "/srv/demo/venv/bin/django-admin", "/srv/prod"),
        ("uv run --directory /srv/prod manage.py", "uv run --directory=/srv/demo manage.py", "/srv/prod"),
        ("$PROD/manage.py", "sh -c 'cd $DEMO; ./manage.py", "/srv/prod"),
        ("cd $HOME/prod && ./manage.py", "demo/manage.py", "~/prod"),
        ("ada cd app && ./manage.py", "bo cd app && ./manage.py", "ada ~/app"),
        ("docker exec prod /app/manage.py", "docker exec demo /app/manage.py", "docker prod /app"),
    ],
)
def test_lines_of_several_projects_are_refused_until_one_is_picked(ours, theirs, project):
    text = f"PROD=/srv/prod\nDEMO=/srv/demo\n@daily {ours} check\n@daily {theirs} flush --noinput"
    text += "'" * theirs.count("'")
    assert (outcomes(text), scheduler.query_jobs()) == (["refused"] * 2, [])
    assert outcomes(text, project=project) == ["imported", "skipped"]
    assert [job.function for job in scheduler.query_jobs()] == ["manage.py check"]


def test_a_line_that_is_refused_anyway_still_counts_as_a_project(tmp_path, capsys):
    (path := tmp_path / "crontab").write_text(
        "@daily /srv/prod/manage.py check && date\n@daily /srv/demo/manage.py check"
    )
    assert outcomes(path.read_text()) == ["refused"] * 2
    with pytest.raises(SchedulerError, match=r"Its projects are: '/srv/prod' \(line 1\), '/srv/demo' \(line 2\)"):
        outcomes(path.read_text(), project="/srv")
    assert run(capsys, "crontab", path, "--project", "/srv/demo", "--print").count("@scheduler.cron") == 1
    assert json.loads(run(capsys, "crontab", path, "--project", "/srv/demo"))[1]["outcome"] == "imported"


@pytest.mark.parametrize(
    "text",
    [
        "@daily /srv/manage.py check --settings=demo",
        "@daily /srv/manage.py check --pythonpath /srv/demo",
        "@daily DATABASE_URL=sqlite:///demo /srv/manage.py check",
        "@daily export DB_NAME=demo; /srv/manage.py check",
        "@daily env DJANGO_SETTINGS_MODULE=demo /srv/manage.py check",
        "@daily . /etc/demo.env && /srv/manage.py check",
        "PGDATABASE=demo\n@daily /srv/manage.py check",
    ],
)
def test_a_line_with_its_own_settings_is_refused_until_picked_and_always_beside_one_without(text):
    assert outcomes(text) == ["refused"]
    assert outcomes(f"@daily /srv/manage.py clearsessions\n{text}", project="/srv") == ["imported", "refused"]
    assert outcomes(text, project="/srv") == ["imported"]


@pytest.mark.parametrize("project", [None, "/srv/s3cret"])
def test_no_variables_value_is_printed_or_reported(project):
    text = """\
KEY=s3cret
APP=/srv/s3cret
RUN=nice -n s3cret /srv/s3cret/manage.py
WHOLE=/srv/s3cret/manage.py check s3cret
SCRIPT=/srv/s3cret/manage.py check; mail s3cret
export OTHER=s3cret
# OLD_KEY = s3cret
@daily cd $APP && A=s3cret B="a s3cret" env C=$KEY ./manage.py check
@daily $RUN clearsessions
@daily $WHOLE
@daily sh -c "$SCRIPT"
@daily $RUN check $KEY
@daily $RUN check && TOKEN=s3cret curl $KEY
@daily PGPASSWORD=s3cret pg_dump shop
@daily DATABASE_URL=postgres://a:s3cret@db/shop $RUN check
@daily /srv/demo/manage.py check
A=s3cret b c d e $RUN check
export A=s3cret b c d $RUN check
"""
    caller = scheduler.gateway.caller(name="cli")
    printed = "\n".join(declarations_from(caller, "crontab", text=text, project=project).lines)
    report = import_from(caller, "crontab", text=text, project=project)
    assert "s3cret" not in f"{printed} {report} {scheduler.query_jobs()}"
    assert printed.count("@scheduler.cron") == len(scheduler.query_jobs()) == (2 if project else 0)


def test_times_are_not_guessed_where_the_machine_and_the_site_are_in_different_zones(settings):
    settings.TIME_ZONE = "Europe/London"  # The same as UTC in January only.
    text = "0 9 * * * ./manage.py check\n*/5 * * * * ./manage.py check\nCRON_TZ=UTC\n0 9 * * * ./manage.py check"
    assert outcomes(text) == ["refused", "imported", "imported"]


def test_a_second_import_neither_doubles_a_changed_line_nor_brings_a_deleted_job_back(clock):
    outcomes(text := "0 9 * * * ./manage.py check")
    assert outcomes(text.replace("9", "8")) == ["refused"]
    scheduler.delete_job(job_named("manage.py check").job_id)
    assert (outcomes(text), scheduler.query_jobs()) == (["ended"], [])
    assert outcomes(text, again=True) == outcomes(text.replace("9", "8"), again=True) == ["imported"]
