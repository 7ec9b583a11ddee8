import json
import re
import signal

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import Worker
from tests.history import fresh, runs, statuses
from tests.processes import is_alive, wait_until


def now(**options):
    return scheduler.once(when=timezone.now()).config(**options)


def test_it_says_what_it_serves_logs_a_line_a_run_and_keeps_stdout_for_events(site):
    now(job_id="good").run("misbehave", "print")
    now(job_id="child", isolate=True).run("misbehave", "print")
    now(job_id="bad").run("fail", message="two\nlines")
    public, private = now().emit({"n": 1}), now(owner="user:7").emit({"secret": "diary"}, title="secret")
    process = site.once("--concurrency", "3")
    assert [json.loads(line)["rule_id"] for line in process.stdout.splitlines()] == [public.job_id]
    assert (statuses(public), statuses(private)) == (["emitted"], [])
    log = process.stderr
    assert re.search(r"Worker \S+ on \w+ \S*test_chronis", log)
    assert "Serving every queue, 3 at a time" in log
    assert re.search(r"Functions: .*\bnote\b", log)
    assert len(re.findall(r"INFO good \(misbehave\) succeeded in [\d.]+ s \[run_\w+, due \S+Z\]\n", log)) == 1
    assert len(re.findall(r"ERROR bad \(fail\) failed in [\d.]+ s: RuntimeError: two lines \[", log)) == 1
    assert (log.count("from the job"), log.count("from its subprocess"), log.count("secret")) == (2, 2, 0)


def test_a_callback_registered_by_name_is_called_by_the_process_that_ran_the_job(site, journal):
    job = now(on_failure="failed").run("fail")
    process = site.once("--no-rules")
    (call,) = journal("on_failure")
    assert (call["job_id"], call["message"], call["pid"]) == (job.job_id, "It broke.", process.pid)


def test_whatever_a_job_does_its_outcome_is_stored_and_the_worker_lives(site):
    jobs = {
        (how, isolate): now(isolate=isolate).run("misbehave", how)
        for how in ("nul", "object", "exit")
        for isolate in (False, True)
    }
    site.once()
    for isolate in False, True:
        nul, thing, exited = (runs(jobs[how, isolate])[0] for how in ("nul", "object", "exit"))
        assert (nul.status, nul.error) == ("failed", "ValueError: bad\ufffdbyte \ufffd")
        assert (thing.status, thing.result[:17]) == ("succeeded", "<object object at")
        assert (exited.status, exited.error) == ("failed", "SystemExit: 3")


def test_edits_made_while_a_run_is_under_way_survive_it(site, journal):
    site.worker()
    hourly = scheduler.every(hours=1).config(start_at=timezone.now())
    edited, deleted, cancelled = hourly.run("wait"), hourly.run("wait"), hourly.run("wait")
    wait_until(lambda: len(journal("start")) == 3)
    slot = fresh(edited).next_run_time
    scheduler.update_job(edited.job_id, kwargs={"gate": "other"})
    scheduler.pause_job(edited.job_id)
    scheduler.delete_job(deleted.job_id)
    scheduler.cancel_job(cancelled.job_id)
    journal.open("go")
    wait_until(lambda: statuses(edited) == statuses(cancelled) == ["succeeded"])
    assert site.processes[0].stop() == 0
    job = fresh(edited)
    assert (job.status, job.kwargs, job.next_run_time) == ("paused", {"gate": "other"}, slot)
    assert (fresh(deleted), fresh(cancelled).status) == (None, "cancelled")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_the_first_signal_lets_runs_end_and_claims_no_more(site, journal, number):
    worker = site.worker()
    jobs = [now().run("wait"), now().run("await"), now(isolate=True).run("wait")]
    wait_until(lambda: len(journal("start")) == 3)
    worker.send(number)
    wait_until(lambda: "Stopping" in worker.stderr)
    later = now().run("note")
    journal.open("go")
    assert worker.wait() == 0
    assert [statuses(job) for job in (*jobs, later)] == [["succeeded"]] * 3 + [[]]
    assert Worker.objects.get().ended_at is not None


@pytest.mark.parametrize("by", ["second signal", "deadline"])
def test_a_forced_shutdown_gives_runs_up_as_lost(site, journal, by):
    worker = site.worker(SHUTDOWN_TIMEOUT=0.2 if by == "deadline" else 600)
    plain, retried = now(on_failure="failed").run("wait"), now(retry=1).run("await")
    child = now(isolate=True).run("hang")
    wait_until(lambda: len(journal("start")) == 3)
    worker.send(signal.SIGTERM)
    if by == "second signal":
        wait_until(lambda: "Stopping" in worker.stderr)
        worker.send(signal.SIGTERM)
    assert worker.wait() == 0
    assert [statuses(job) for job in (plain, retried, child)] == [["lost"], ["pending"], ["lost"]]
    assert len(journal("on_failure")) == 1
    (started,) = journal("start", job_id=child.job_id)
    wait_until(lambda: not is_alive(started["pid"]) and not is_alive(started["helper"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--concurrency", "0"], "--concurrency is 0. Make it a whole number"),
        (["--poll-interval", "nan"], "--poll-interval is nan"),
        (["--queue", "a/b"], "--queue is 'a/b'"),
        (["--reload"], "only from the command line"),
        (["--reload", "--once"], "not allowed with argument --reload"),
    ],
)
def test_a_bad_flag_is_named(db, arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command("run_scheduler", *arguments)


@pytest.mark.once
def test_it_says_to_migrate_when_the_tables_are_missing(site, tmp_path):
    process = site.start("run_scheduler", env={"DATABASE_URL": f"sqlite:///{tmp_path}/empty.sqlite3"})
    assert process.wait() == 1
    assert process.stderr == "CommandError: The scheduler's tables are missing. Run: manage.py migrate\n"
