import json
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.test import modify_settings, override_settings

from django_chronis import scheduler
from tests.history import at, history
from tests.importers.sources import carry, installed, job_named, paste, recorder, slots

pytestmark = pytest.mark.services
once = pytest.mark.once
CLUSTER = {
    "name": "shop",
    "orm": "default",
    "timeout": 50,
    "retry": 60,
    "max_attempts": 1,
    "time_zone": "Europe/Berlin",
}


@pytest.fixture(scope="module")
def q(django_db_setup, django_db_blocker):
    with override_settings(Q_CLUSTER=CLUSTER), installed("django_q", django_db_blocker) as models:
        yield models


@pytest.fixture
def schedule(q, clock):
    def make(kind, name="it", next_run=None, **fields):
        row = q.Schedule.objects.create(name=name, schedule_type=kind, **{"func": "shop.sync", **fields})
        row.next_run = next_run or at("10:30")  # A new cron row has had it set from the real clock.
        row.save()
        return row

    return make


def report_on_it(**options):
    return carry("django-q", **options)["it"]


def test_the_tables_are_read_on_every_database_after_the_app_is_removed(schedule, q, settings):
    settings.TIME_ZONE = "Asia/Seoul"
    schedule("D", "Größe", args="1, '50%s'")
    schedule("H", None, repeats=0)
    before = list(q.Schedule.objects.order_by("id").values())
    with modify_settings(INSTALLED_APPS={"remove": "django_q"}):
        assert [line["outcome"] for line in carry("django-q").values()] == ["imported", "imported"]
        assert [line["outcome"] for line in carry("django-q").values()] == ["exists", "exists"]
    assert slots("Größe", 2) == [at("10:30"), at("01-05 10:30")]
    assert list(job_named("Größe").args) == [1, "50%s"]
    assert job_named("shop.sync").status == "paused"
    assert list(q.Schedule.objects.order_by("id").values()) == before


@once
@pytest.mark.parametrize(
    ("kind", "count"), [("I", 9), ("H", 9), ("D", 330), ("W", 60), ("BW", 30), ("M", 14), ("BM", 8), ("Q", 6), ("Y", 3)]
)
def test_each_type_fires_when_django_q_would_fire_it(schedule, kind, count):
    row = schedule(kind, minutes=7)
    line = report_on_it()
    expected = [row.next_run]
    while len(expected) < count:
        expected.append(row.calculate_next_run(expected[-1]))
    assert slots("it", count) == expected
    assert line["old_next"] == line["new_next"] == "2027-01-04T10:30:00Z"
    assert job_named("it").timezone == "Europe/Berlin"
    assert job_named("it").trigger_type == ("interval" if kind in ("I", "H") else "calendar")
    assert line["note"].endswith("...).")  # It says only that the function is not registered.


@once
@pytest.mark.parametrize("kind", ["D", "W", "BW", "M", "BM", "Q", "Y"])
@pytest.mark.parametrize("first", ["2026-11-13T22:15:40Z", "2027-02-12T23:30:00Z"])
def test_a_schedule_counts_from_its_next_run_whether_that_is_overdue_or_far_off(schedule, kind, first):
    row = schedule(kind, next_run=datetime.fromisoformat(first))
    report_on_it()
    expected = [row.next_run]
    while len(expected) < 8:
        expected.append(row.calculate_next_run(expected[-1]))
    assert slots("it", 8) == expected


@once
@pytest.mark.parametrize(
    "cron", ["30 8 * * 1-5", "0 9 1-7 * sat", "0 9 */10 * mon", "0 9 13 * */3", "@daily", "0 9 L * *"]
)
def test_a_cron_fires_when_django_q_would_fire_it(schedule, monkeypatch, cron):
    from django_q.utils import localtime

    row = schedule("C", cron=cron)
    report_on_it()
    expected = [row.next_run]
    monkeypatch.setattr("django_q.models.localtime", lambda: localtime(expected[-1]))
    while len(expected) < 15:
        expected.append(row.calculate_next_run().astimezone(UTC))
    assert slots("it", 15) == expected


@once
@pytest.mark.parametrize(
    ("first", "following", "said"),
    [("01-31", ["02-28", "03-31"], "last day"), ("01-30", ["02-28", "03-30"], "goes back to day 30")],
)
def test_a_monthly_schedule_late_in_the_month_skips_no_month(schedule, first, following, said):
    schedule("M", next_run=at(f"{first} 12:00"))
    assert said in report_on_it()["note"]
    assert [f"{slot:%m-%d}" for slot in slots("it", 3)] == [first, *following]


@once
@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        (None, None),
        ((1, "two"), {"x": [1, None], "y": {"z": 2.5}}),
        ("1, 'two'", " x=1, y='a, b=2'\r\n"),
        ("[1, 2]", "{'x': True}"),
        ("'only'", "x=1, timeout=9, task_name='n', group='g'"),
        ("()", "timeout=3, q_options={'timeout': 9}"),
    ],
)
def test_the_function_gets_the_arguments_that_django_q_gave_it(schedule, clock, monkeypatch, args, kwargs):
    from django_q.brokers import get_broker
    from django_q.scheduler import scheduler as enqueue_what_is_due
    from django_q.signing import SignedPackage

    calls = recorder("shop.sync")
    row = schedule("O", args=args, kwargs=kwargs)
    report_on_it()
    clock.advance(hours=1)

    type(row).objects.update(next_run=datetime(2020, 1, 1, tzinfo=UTC))
    monkeypatch.setattr("django_q.scheduler.close_old_django_connections", lambda: None)  # It would end the test's.
    enqueue_what_is_due()
    ((_, package),) = get_broker().dequeue()
    theirs = SignedPackage.loads(package)
    assert calls == [(theirs["args"], theirs["kwargs"])]
    assert job_named("it").timeout_seconds == theirs.get("timeout", 50)


@once
def test_repeats_limit_the_runs_and_none_left_is_a_pause(schedule, clock):
    recorder("shop.sync")
    schedule("H", "twice", repeats=2)
    schedule("H", "paused", repeats=0)
    schedule("H", "for ever", repeats=-40)
    schedule("O", "ran", repeats=0, next_run=at("09:00"))
    assert carry("django-q")["ran"]["outcome"] == "ended"
    clock.advance(hours=3)
    runs = {job.name: (job.status, len(history(job))) for job in scheduler.query_jobs()}
    assert runs == {"twice": ("completed", 2), "paused": ("paused", 0), "for ever": ("scheduled", 3)}


@once
@pytest.mark.parametrize(("catch_up", "count"), [(True, 3), (False, 1)])
def test_an_overdue_schedule_catches_up_as_the_cluster_did(schedule, clock, settings, catch_up, count):
    settings.Q_CLUSTER = CLUSTER | {"catch_up": catch_up}
    calls = recorder("shop.sync")
    schedule("H", next_run=at("07:30"))
    assert report_on_it()["note"].startswith("Overdue")
    clock.advance()
    assert (len(calls), job_named("it").next_run_time) == (count, at("10:30"))


@once
def test_another_cluster_becomes_a_queue_with_that_clusters_timeout(schedule, settings):
    settings.Q_CLUSTER = CLUSTER | {"ALT_CLUSTERS": {"long": {"timeout": 3000}}}
    schedule("H", "long", cluster="long")
    schedule("H", "main", cluster="shop")
    carry("django-q")
    queues = {job.name: (job.queue, job.timeout_seconds) for job in scheduler.query_jobs()}
    assert queues == {"long": ("long", 3000), "main": ("default", 50)}


@once
def test_what_is_left_behind_is_named(schedule):
    schedule("H", hook="shop.done", kwargs="q_options={'group': 'g', 'save': False}")
    line = report_on_it()
    assert line["outcome"] == "imported"
    assert "'shop.done'" in line["note"]
    assert "no counterpart here: group, save." in line["note"]


def report():
    pass


@once
def test_a_function_registered_under_another_name_is_found(schedule, clock):
    scheduler.register_job_function("short", report)
    schedule("O", func=f"{__name__}.report")
    assert "registered" not in report_on_it()["note"]
    clock.advance(hours=1)
    assert history(job_named("it")) == ["10:30 succeeded"]


@once
def test_rows_with_the_same_name_are_all_imported(schedule):
    schedule("H")
    schedule("D")
    carry("django-q")
    assert [job.name for job in scheduler.query_jobs()] == ["it", "it"]


@once
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"args": "open('made-by-a-row', 'w')"}, "not plain values"),
        ({"args": "(" * 500}, "not plain values"),
        ({"kwargs": "x=open('made-by-a-row', 'w')"}, "not plain values"),
        ({"kwargs": "x=1) or f(y=2"}, "not plain values"),
        ({"kwargs": "q_options=3"}, "not plain values"),
        ({"args": "b'bytes'"}, "not JSON"),
        ({"intended_date_kwarg": "due"}, "current_run().scheduled_for"),
        ({"next_run": None}, "no next run"),
        ({"schedule_type": "X"}, "'X'"),
        ({"schedule_type": "C", "cron": "0 0 9 * * *"}, "6 fields"),
        ({"schedule_type": "C", "cron": "0 9-9 * * *"}, "in a way of its own"),
        ({"schedule_type": "C", "cron": "0 9 LW * *"}, "cannot run"),
    ],
)
def test_a_row_that_cannot_be_carried_over_says_why(schedule, q, tmp_path, monkeypatch, fields, cause):
    monkeypatch.chdir(tmp_path)
    schedule("H")
    q.Schedule.objects.update(**fields)
    for line in report_on_it(dry_run=True), report_on_it():
        assert (line["outcome"], cause in line["note"]) == ("refused", True), line
    assert scheduler.query_jobs() == []
    assert list(tmp_path.iterdir()) == []


@once
def test_the_command_reports_every_row_and_fails_only_if_one_is_refused(schedule, capsys):
    schedule("H")
    schedule("O", "ran", repeats=0, next_run=at("09:00"))
    call_command("chronis", "import-from", "django-q", "--dry-run")
    assert [line["outcome"] for line in json.loads(capsys.readouterr().out)] == ["would_import", "ended"]
    schedule("H", "odd", args="nonsense")
    with pytest.raises((SystemExit, CommandError)):
        call_command("chronis", "import-from", "django-q")
    assert [line["outcome"] for line in json.loads(capsys.readouterr().out)] == ["imported", "ended", "refused"]


@once
@pytest.mark.parametrize(
    ("changes", "kwargs", "retries", "note"),
    [
        ({}, "", 2, ""),
        ({"orm": None, "sqs": {}}, "", 2, ""),
        ({"orm": None}, "", 0, ""),
        ({"ack_failures": True}, "", 0, ""),
        ({"ack_failures": True}, "ack_failure=False", 2, ""),
        ({}, "q_options={'ack_failure': True}", 0, ""),
        ({"max_attempts": 0}, "", 0, "for ever"),
        ({"broker_class": "shop.Broker"}, "", 0, "the site's own"),
    ],
)
def test_a_failed_task_is_tried_as_often_as_its_broker_delivered_it(schedule, settings, changes, kwargs, retries, note):
    settings.Q_CLUSTER = CLUSTER | {"max_attempts": 3, "retry": 90, "timeout": None} | changes
    recorder("shop.sync")
    schedule("H", kwargs=kwargs)
    said = report_on_it()["note"]
    assert note in said if note else said == ""
    assert (job_named("it").max_retries, job_named("it").retry_delay_seconds) == (retries, 90 if retries else 60)


@once
def test_the_cluster_name_is_the_default_queue(schedule, settings):
    settings.Q_CLUSTER = CLUSTER | {"cluster_name": "web"}
    schedule("H", "ours", cluster="web")
    schedule("H", "other", cluster="long")
    schedule("H", "nobody's")
    report = carry("django-q")
    assert [job_named(name).queue for name in report] == ["default", "long", "default"]
    assert ["never started it" in line["note"] for line in report.values()] == [False, False, True]


@once
def test_printed_declarations_keep_the_timings_and_keep_text_as_text(schedule, clock, journal, tmp_path):
    odd = "a\"'''\\\r\nraise SystemExit # 물"
    func = "tests.site.journal.append"
    schedule("O", odd, func=func, args=repr([{"what": "q", "text": odd}]).strip("[]"), hook=odd)
    schedule("BW", "weeks", func=func, next_run=at("01-15 08:00"), repeats=3)
    schedule("C", "cron", func="builtins.dict", cron="0 11 * * *", next_run=at("01-05 10:00"), kwargs="{'a b': 1}")
    schedule("H", "off" + odd, func=func, repeats=0, args=repr(odd))
    schedule("H", "no path" + odd, func="os import x; raise SystemExit #.y")
    assert paste("django-q", tmp_path).refused == 1
    clock.advance(hours=25)
    assert {job.name for job in scheduler.query_jobs()} == {odd, "weeks", "cron"}
    assert [each["text"] for each in journal("q")] == [odd]
    assert slots("weeks", 5) == [at("01-15 08:00"), at("01-29 08:00"), at("02-12 08:00")]
    assert [run.result for run in scheduler.get_runs(job_named("cron").job_id)] == [{"a b": 1}]
