from datetime import timedelta

from django.utils import timezone

from django_chronis import scheduler
from django_chronis.admin.dashboard.attention import SHOWN
from django_chronis.models import Schedule
from tests.admin.pages import ROOT, Page, url

DASHBOARD = f"{ROOT}dashboard/"


def test_the_index_links_to_it_and_an_empty_site_is_told_what_to_do(ada):
    assert ("a", DASHBOARD) in [(tag, attrs.get("href")) for tag, attrs in Page(ada.get("/admin/")).tags]
    text = Page(ada.get(DASHBOARD)).text
    assert "Unhealthy. No worker is polling." in text
    assert "python manage.py run_scheduler" in text
    assert "Nothing is scheduled yet" in text


def test_it_shows_what_failed_was_missed_is_overdue_and_is_broken(clock, ada):
    scheduler.every(hours=1).config(name="Fine").run("note")
    scheduler.every(hours=1).config(name="Crashes").run("fail")
    scheduler.cron("30 12 * * *").config(name="Slept through").run("note")
    scheduler.every(hours=1).config(name="Damaged").run("note")
    scheduler.every(hours=1).config(name="Misspelt").run("note")
    Schedule.objects.filter(name="Damaged").update(timezone="Mars/Olympus")
    Schedule.objects.filter(name="Misspelt").update(function="ntoe", lane="5/default/ntoe")
    clock.advance(hours=2)
    clock.jump(minutes=45)
    clock.advance()

    text = Page(ada.get(DASHBOARD)).text

    assert "Unhealthy. ntoe is overdue by 1 hour 45 minutes" in text
    assert "1 Failing 1 Overdue 1 Missed in 24 hours 1 Broken" in text
    assert "Crashes fail 45 minutes ago Mon 4 Jan 2027, 12:00 UTC RuntimeError: It broke. Run again" in text
    assert "Misspelt ntoe 1 hour, 45 minutes ago Mon 4 Jan 2027, 11:00 UTC No live worker offers its function" in text
    assert "Slept through note 15 minutes ago Mon 4 Jan 2027, 12:30 UTC Why?" in text
    assert "Mars/Olympus" in text
    assert "Succeeded 2 Skipped or cancelled 0 Missed 1 Failed 2" in text


def test_a_run_that_no_worker_has_taken_is_overdue(clock, ada):
    scheduler.run_now(scheduler.every(days=1).config(name="Waiting").run("note").job_id)
    clock.jump(minutes=10)
    assert (
        "Waiting note 10 minutes ago Mon 4 Jan 2027, 10:00 UTC No worker is running." in Page(ada.get(DASHBOARD)).text
    )


def test_failed_one_shots_do_not_bury_a_failing_recurring_job_and_drop_out_after_a_day(clock, ada):
    scheduler.cron("5 10 * * mon").config(name="Weekly").run("fail")
    for _ in range(SHOWN + 2):
        scheduler.once("2027-01-04T10:30").run("fail")
    clock.advance(hours=1)

    failing = ada.get(DASHBOARD).context["panels"][0]
    assert failing["count"] == f"{SHOWN}+"
    assert "Weekly" in failing["table"].rows[0][0][1]

    clock.advance(hours=24)
    assert "1 Failing" in Page(ada.get(DASHBOARD)).text


def test_the_timeline_is_in_order_across_lanes_and_leaves_out_what_is_paused(clock, ada):
    scheduler.cron("0 12,18 * * *").config(name="Twice", priority=9).run("note")
    scheduler.every(seconds=1).config(name="Constant").run("anote")
    scheduler.once("2027-01-04T11:00").emit({}, title="Once")
    scheduler.pause_job(scheduler.every(minutes=1).run("note").job_id, until="2027-01-04T10:30")

    upcoming = ada.get(DASHBOARD).context["upcoming"]

    assert [len(each["boxes"]) for each in upcoming] == [48, 1, 2]
    assert [box.title for box in upcoming[2]["boxes"]] == ["12:00", "18:00"]


def test_lateness_is_charted(clock, ada):
    scheduler.every(minutes=10).run("note")
    clock.advance(minutes=10)
    clock.jump(minutes=10, seconds=30)
    clock.advance()
    assert "Mean 15.0 s Worst 30.0 s" in Page(ada.get(DASHBOARD)).text


def test_a_rule_with_an_adapter_waits_for_a_worker_and_one_without_for_a_consumer(db, ada, settings):
    adapter = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver", "NAMESPACES": ["bot"]}
    settings.CHRONIS = {"ADAPTERS": {"bot": adapter}}
    past = scheduler.once(timezone.now() - timedelta(minutes=2)).config(misfire_threshold_seconds=3600)

    delivered = past.emit({}, namespace="bot")
    page, dashboard = Page(ada.get(url(delivered))).text, Page(ada.get(f"{ROOT}dashboard/")).text
    assert "No worker is running, so its adapter delivers nothing. Start manage.py run_scheduler." in page
    assert "No worker is running." in dashboard
    assert "consumer" not in dashboard

    collected = past.emit({}, namespace="mail")
    page, dashboard = Page(ada.get(url(collected))).text, Page(ada.get(f"{ROOT}dashboard/")).text
    assert "it waits for run-due, daemon or collect_due_events" in page
    assert "It waits for a consumer, or for an adapter that takes its namespace 'mail'." in dashboard


def test_a_refresh_leaves_messages_for_a_page_that_somebody_sees(clock, ada):
    job = scheduler.every(hours=1).run("note")
    ada.post(url(job, "run"))

    ada.get(f"{ROOT}dashboard/", headers={"X-Requested-With": "fetch"})

    assert "Asked for 1 run." in Page(ada.get(url(job))).text
