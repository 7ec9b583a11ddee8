from django_chronis import scheduler
from tests.history import fresh
from tests.worker.stepping import stepping


def test_a_queue_is_paused_shown_as_such_and_resumed(chronis, clock):
    job = scheduler.every(hours=1).config(queue="vendor").run("note")
    assert chronis("pause-queue", "vendor", "--for", "2h", "--note", "Upgrade") == {"queue": "vendor", "paused": 1}
    (queue,) = chronis("status")["queues"]
    assert (queue["paused"], queue["why"].endswith("(cli): Upgrade"), fresh(job).status) == (True, True, "paused")
    assert chronis("resume-queue", "vendor") == {"queue": "vendor", "resumed": 1}
    assert "no slash" in chronis.refusal("pause-queue", "a/b")


def test_status_says_what_runs_wait_for_and_who_holds_it(chronis, clock):
    holder, _ = (scheduler.once().config(lock="account:7").run("note") for _ in range(2))
    with stepping(clock, threads=2) as worker:
        worker.fill()
        (line,) = chronis("status")["blocked"]
    assert line["waiting"] == 1
    assert line["why"].startswith(f"Waiting for the lock 'account:7', held by {holder.job_id}")
