import pytest

from django_chronis import scheduler

ADAPTERS = {"bot": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver", "NAMESPACES": ["bot"]}}


def test_the_command_works_on_the_sites_schedules_and_in_its_zone(chronis, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    rule = chronis.create("--at", "2090-07-01T09:00")
    job = scheduler.every(hours=1).run("greet", name="Ada")
    assert rule["next_fire_at"] == "2090-07-01T03:30:00Z"
    assert scheduler.get_job(rule["id"]).name == "a rule"
    assert [(each["id"], each["kind"]) for each in chronis("list")] == [(job.job_id, "job"), (rule["id"], "rule")]
    assert chronis("fire-now", job.job_id)["status"] == "pending"
    assert chronis("fire-now", rule["id"])["type"] == "scheduler.fire"
    assert {entry["rule_id"]: entry["status"] for entry in chronis("log")} == {
        job.job_id: "pending",
        rule["id"]: "emitted",
    }


@pytest.mark.django_db(transaction=True)
def test_run_due_leaves_jobs_and_adapters_rules_alone(chronis, settings, journal):
    settings.CHRONIS = {"ADAPTERS": ADAPTERS}
    owned = chronis.create("--in", "0s", "--owner", "ada")
    routed = chronis.create("--in", "0s", "--namespace", "bot")
    scheduler.once(owned["next_fire_at"]).run("note")
    assert [(event["rule_id"], event["owner"]) for event in chronis.lines("run-due")] == [(owned["id"], "ada")]
    assert "waits for its adapter" in chronis.run("fire-now", routed["id"]).stderr
    assert chronis.lines("run-due") == journal() == []
