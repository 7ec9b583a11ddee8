import json
import shutil
from datetime import timedelta

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from django_chronis import AgentTools, SchedulerError, scheduler
from django_chronis.models import Environment, Notice, Run, Schedule, Worker
from django_chronis.testing import simulate
from tests.cli.conftest import _log_level
from tests.cli.programs import InSite
from tests.conftest import START
from tests.history import fresh, statuses
from tests.processes import database_url, wait_until

__all__ = ["_log_level"]

chronis = InSite()


def mark():
    return list(Environment.objects.values_list("name", flat=True))


@pytest.fixture
def copy(db, settings):
    """Production's database, under staging's settings."""
    Environment.objects.create(id=1, name="production")
    settings.CHRONIS = {"ENVIRONMENT": "staging"}


@pytest.fixture
def deployed(db, settings, monkeypatch):
    """A database that a site with no name has marked, outside any test. Call it to use the database as another site."""
    monkeypatch.delattr(mail, "outbox")

    def use(key, place, *, fallbacks=(), name=None):
        settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS, settings.CHRONIS = key, fallbacks, {"ENVIRONMENT": name}
        # The connection is open already, so it goes on reaching the same rows.
        monkeypatch.setitem(connection.settings_dict, "NAME", place)
        try:
            with simulate(START):
                return "runs"
        except SchedulerError as error:
            return str(error)

    Environment.objects.exists()
    assert use("production's key", "shop") == "runs"
    return use


def test_with_no_setting_a_real_copy_runs_nothing_until_it_is_claimed(launch, tmp_path, journal):
    (tmp_path / "keyed.py").write_text("from tests.site.settings import *\nSECRET_KEY = env.str('KEY')\n")

    def manage(site, *arguments):
        url = f"sqlite:///{tmp_path / site}"
        process = launch("-m", "django", *arguments, DJANGO_SETTINGS_MODULE="keyed", KEY=site, DATABASE_URL=url)
        return process.wait(), process.stdout + process.stderr

    assert manage("live", "chronis", "migrate")[0] == manage("live", "run_scheduler", "--once")[0] == 0
    store = "from django_chronis import scheduler; scheduler.once().config(if_missed='run_once').run('note')"
    assert manage("live", "shell", "-c", store)[0] == 0
    shutil.copy(tmp_path / "live", tmp_path / "laptop")
    status, told = manage("laptop", "run_scheduler", "--once")
    assert (status, "looks like a copy" in told, "claim-database" in told) == (1, True, True)
    assert json.loads(manage("laptop", "chronis", "claim-database")[1])["paused"] == 1
    assert (manage("laptop", "run_scheduler", "--once")[0], journal()) == (0, [])
    assert (manage("live", "run_scheduler", "--once")[0], len(journal())) == (0, 1)


def test_a_copy_is_refused_also_to_a_site_that_has_a_name_and_explain_says_so(deployed):
    before, job = list(Environment.objects.values()), scheduler.once().run("note")
    assert "production's key" not in str(before)
    assert "looks like a copy" in deployed("staging's key", "staging", name="staging")
    assert "looks like a copy" in deployed("staging's key", "staging")
    assert "looks like a copy" in scheduler.explain(job.job_id).message
    assert list(Environment.objects.values()) == before
    assert chronis("claim-database", "--keep-running")["paused"] == 0
    assert deployed("staging's key", "staging") == "runs"
    assert "looks like a copy" in deployed("production's key", "shop")


def test_the_mark_follows_a_failover_and_a_new_key(deployed):
    assert deployed("production's key", "replica") == "runs"
    assert deployed("second key", "replica") == "runs"
    assert deployed("third key", "moved", fallbacks=["second key"]) == "runs"
    assert deployed("third key", "moved again") == "runs"
    assert "looks like a copy" in deployed("production's key", "shop")


@pytest.mark.databases("postgresql", "mysql")
def test_the_host_and_the_port_are_parts_of_the_address(deployed):
    port = connection.settings_dict["PORT"] or {"postgresql": 5432, "mysql": 3306}[connection.vendor]
    assert Environment.objects.get().address == f"{connection.settings_dict['HOST'] or 'localhost'}:{port}/shop"


def test_once_the_database_has_a_name_that_decides_alone(deployed):
    assert deployed("production's key", "shop", name="production") == "runs"
    assert deployed("another key", "elsewhere", name="production") == "runs"
    assert "belongs to the environment 'production'" in deployed("another key", "elsewhere")


def test_a_mark_that_a_fixture_brings_does_not_stop_a_sites_tests(deployed, monkeypatch):
    monkeypatch.setattr(mail, "outbox", [], raising=False)
    assert deployed("the tests' key", "test_shop") == "runs"


def test_the_standalone_program_has_no_key_so_it_neither_heeds_nor_changes_a_sites_mark(site, launch):
    site.once()
    Environment.objects.update(address="another name for the same server")
    before, rule = list(Environment.objects.values()), scheduler.once().emit()
    process = launch("-m", "django_chronis.cli", "--db", database_url(), "run-due")
    assert (process.wait(), json.loads(process.stdout)["rule_id"]) == (0, rule.job_id)
    assert list(Environment.objects.values()) == before


def test_the_first_worker_marks_the_database_and_others_run_nothing(site, journal):
    site.once(ENVIRONMENT="production")
    job = scheduler.once().run("note")
    for setting, told in ({"ENVIRONMENT": "staging"}, "is 'staging'"), ({}, "is not set"):
        process = site.start("run_scheduler", "--skip-checks", **setting)
        assert process.wait() == 1
        (line,) = process.stderr.splitlines()
        assert all(part in line for part in ("'production'", told, "manage.py chronis claim-database"))
    assert (mark(), statuses(job), journal(), Worker.objects.count()) == (["production"], [], [], 1)
    site.once(ENVIRONMENT="production")
    assert statuses(job) == ["succeeded"]


def test_no_way_in_runs_or_delivers_anything_of_a_copy(copy):
    rule, owned = scheduler.once().emit(), scheduler.once().config(owner="ada").emit()
    with pytest.raises(SchedulerError, match=r"'production'.*'staging'"):
        scheduler.start()
    assert not scheduler.is_running()
    with pytest.raises(SchedulerError, match="'production'"), simulate(START):
        pass
    for command in ["run-due"], ["daemon"], ["fire-now", rule.job_id]:
        assert "'production'" in chronis.refusal(*command)
    reply = AgentTools(owner="ada").call("collect_due_events", {})
    assert (reply["ok"], "'production'" in reply["error"]["message"]) == (False, True)
    assert (statuses(rule), statuses(owned)) == ([], [])


def test_explain_and_status_say_why_nothing_runs(copy):
    for schedule in scheduler.once().run("note"), scheduler.once().emit():
        told = scheduler.explain(schedule.job_id)
        assert (told.code, "claim-database" in told.message) == ("unserved", True)
    assert "belongs to the environment 'production'" in chronis.run("status").lines[0]["summary"]


def test_a_claim_pauses_everything_until_it_is_resumed_by_an_operator(db, settings, journal, mailoutbox):
    alerts = {"ALERTS": {"EMAIL": ["ops@example.com"]}}
    settings.CHRONIS = {"ENVIRONMENT": "production", **alerts}
    with simulate(START) as clock:
        hourly = scheduler.every(hours=1).config(on_failure="failed")
        plain, timed, asked, running = (hourly.run("note") for _ in range(4))
        rule = scheduler.every(hours=1).config(owner="ada").emit()
        retried = scheduler.once().config(retry=1).run("fail")
        scheduler.once().run("fail")
        clock.advance()
        scheduler.pause_job(timed.job_id, until=clock.now + timedelta(minutes=5))
        AgentTools(owner="ada").call("pause_schedule", {"id": rule.job_id})
        assert fresh(rule).status == "paused"
        scheduler.run_now(asked.job_id)
        under_way = Run.objects.filter(id=scheduler.run_now(running.job_id).run_id)
        under_way.update(status="running", manual=False, worker="gone", attempt=1, started_at=clock.now, ready_at=None)
    before = journal()

    settings.CHRONIS = {"ENVIRONMENT": "staging", **alerts}
    assert chronis("claim-database") == {"environment": "staging", "was": "production", "paused": 6}
    assert not AgentTools(owner="ada").call("resume_schedule", {"id": rule.job_id})["ok"]
    with simulate(START) as clock:
        clock.advance(hours=3)
        assert (journal(), clock.events, mailoutbox, Notice.objects.count()) == (before, [], [], 0)
        assert [statuses(each) for each in (asked, running, retried)] == [["cancelled"], ["cancelled"], ["pending"]]
        assert "this copy of the database was claimed" in scheduler.explain(timed.job_id).message
        assert "Before that: Paused" in fresh(timed).reason
        scheduler.resume_job(plain.job_id)
        later = scheduler.once().run("note")
        clock.advance(hours=1)
    assert [each["job_id"] for each in journal()[len(before) :]] == [later.job_id, plain.job_id]


def test_a_claim_cancels_the_alerts_that_were_still_to_be_delivered(db, settings):
    pager = {"BACKEND": "function", "FUNCTION": "builtins.int", "NAMESPACES": ["ops"]}  # It raises.
    settings.CHRONIS = {"ALERTS": {"ADAPTER": "pager"}, "ADAPTERS": {"pager": pager}}
    with simulate(START) as clock:
        scheduler.once().run("fail")
        clock.advance(minutes=2)
    alert = Run.objects.get(schedule=None, status="pending")
    chronis("claim-database")
    assert (Run.objects.get(id=alert.id).status, Schedule.objects.live().count()) == ("cancelled", 0)


def test_a_claim_can_keep_things_running_and_a_second_changes_nothing(copy, settings):
    job = scheduler.every(hours=1).run("note")
    assert chronis("claim-database", "--keep-running")["paused"] == 0
    assert "'staging' already" in chronis.run("claim-database").stderr
    assert (fresh(job).status, mark()) == ("scheduled", ["staging"])
    settings.CHRONIS = {}
    assert chronis("claim-database") == {"environment": None, "was": "staging", "paused": 1}
    assert mark() == []


def test_the_original_cannot_be_claimed_while_its_worker_lives_but_a_fresh_copy_can(site, settings):
    worker = site.worker(ENVIRONMENT="production", LEASE=4)
    job = scheduler.every(hours=1).run("note")
    assert "may be the original" in chronis.refusal("claim-database")
    assert (fresh(job).status, mark()) == ("scheduled", ["production"])
    worker.popen.kill()  # Its row stays, as in a copy.
    worker.wait()
    assert chronis("claim-database")["paused"] == 1
    assert not Worker.objects.live(timezone.now()).exists()


def test_a_worker_under_which_the_database_is_replaced_lets_its_run_end_and_exits(site, journal):
    worker = site.worker(ENVIRONMENT="staging")
    job = scheduler.once().run("wait")
    wait_until(lambda: journal("start"))
    Environment.objects.update(name="production")
    wait_until(lambda: "'production'" in worker.stderr)
    later = scheduler.once().run("note")
    journal.open("go")
    assert (worker.wait(), statuses(job), statuses(later)) == (1, ["succeeded"], [])


def test_the_standalone_program_takes_its_environment_from_a_variable(launch, copy):
    rule = scheduler.once().emit()
    program = "-m", "django_chronis.cli", "--db", database_url(), "run-due"
    refused = launch(*program)
    assert (refused.wait(), refused.stdout, "$CHRONIS_ENVIRONMENT" in refused.stderr) == (2, "", True)
    named = launch(*program, CHRONIS_ENVIRONMENT="production")
    assert (named.wait(), json.loads(named.stdout)["rule_id"]) == (0, rule.job_id)


def test_dumpdata_carries_the_schedules_and_the_mark(copy, tmp_path):
    job = scheduler.every(hours=1).run("note")
    call_command("dumpdata", "django_chronis", output=tmp_path / "dump.json", verbosity=0)
    scheduler.delete_job(job.job_id)
    Environment.objects.update(name="staging")
    call_command("loaddata", tmp_path / "dump.json", verbosity=0)
    assert fresh(job).function == "note"
    with pytest.raises(CommandError, match="'production'"):
        call_command("run_scheduler", "--once")
