"""Rules, exclusions and skips at the command line."""

import pytest

from django_chronis import scheduler
from django_chronis.models import Change

# The clock starts on Monday 2027-01-04 at 10:00 UTC.

DAILY = ("--cron", "0 9 * * *")
LINES = [
    "DTSTART;TZID=W. Europe Standard Time:20270326T090000",
    "DTEND;TZID=W. Europe Standard Time:20270326T093000",
    "RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;COUNT=3",
    "EXDATE;TZID=W. Europe Standard Time:20270409T090000",
]
EVENT = [
    *("BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VTIMEZONE", "TZID:W. Europe Standard Time", "BEGIN:STANDARD"),
    *("DTSTART:16010101T030000", "RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10", "END:STANDARD", "END:VTIMEZONE"),
    *("BEGIN:VEVENT", r"DESCRIPTION:Bring the\nfigures\n", *LINES[:2], "RRULE:FREQ=WEEKLY;INTER", " VAL=2;COUNT=3"),
    *(LINES[3], "BEGIN:VALARM", "TRIGGER:-PT15M", "END:VALARM", "END:VEVENT", "END:VCALENDAR", ""),
]


@pytest.fixture(autouse=True)
def _clock(clock):
    pass


@pytest.mark.once
@pytest.mark.parametrize("lines", [LINES, EVENT])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", r"\n", r"\r\n", None])
def test_a_rule_is_read_as_people_paste_it(chronis, lines, line_break):
    flags = [f"--rrule={text}" for text in ([line_break.join(lines)] if line_break else lines)]
    assert chronis("next", *flags) == ["2027-03-26T08:00:00Z", "2027-04-23T07:00:00Z"]
    rule = chronis.create(*flags)
    assert (rule["schedule_kind"], rule["timezone"], rule["interval_seconds"]) == ("rrule", "Europe/Berlin", None)


def test_next_moves_the_slots_that_are_excluded(chronis):
    flags = "--exclude", "weekends", "--exclude", "holidays:US", "--if-excluded", "before", "--limit", 2
    assert chronis("next", "--cron", "0 17 18,31 1 *", *flags) == ["2027-01-15T17:00:00Z", "2027-01-29T17:00:00Z"]


@pytest.mark.parametrize(
    "timing",
    [
        DAILY,
        ("--every", "1d"),
        ("--at", "2027-01-05T09:00"),
        ("--rrule", "FREQ=DAILY;BYHOUR=9"),
        ("--random-daytime", "--window", "08:00-09:00", "--count", "1"),
    ],
)
def test_exclusions_are_set_shown_and_cleared_on_every_kind(chronis, timing):
    plain = chronis.create(*timing)
    assert (plain["exclude"], plain["if_excluded"], plain["skips"]) == ([], "skip", [])
    flags = "--exclude", "tue", "--exclude", "2027-01-06", "--if-excluded", "after"
    for rule in chronis.create(*timing, *flags), chronis("update", plain["id"], *flags):
        assert (rule["exclude"], rule["if_excluded"]) == (["tue", "2027-01-06"], "after")
        assert rule["next_fire_at"].startswith("2027-01-07")
        assert [rule[key] for key in ("schedule_kind", "interval_seconds")] == [
            plain[key] for key in ("schedule_kind", "interval_seconds")
        ]
        assert bool(rule["random_config"]) == bool(plain["random_config"])
    cleared = chronis("update", plain["id"], "--exclude", "")
    assert (cleared["exclude"], cleared["if_excluded"], cleared["next_fire_at"][:10]) == ([], "skip", "2027-01-05")


def test_a_one_shot_is_created_on_the_nearest_day_that_is_left(chronis):
    rule = chronis.create("--at", "2027-01-05T09:00", "--exclude", "tue", "--if-excluded", "after")
    assert (rule["schedule_kind"], rule["next_fire_at"]) == ("one-shot", "2027-01-06T09:00:00Z")


def test_an_update_of_the_timing_keeps_the_exclusions(chronis):
    rule = chronis.create("--window", "08:00-09:00", "--count", 1, "--exclude", "tue")["id"]
    assert chronis("update", rule, "--count", 2)["random_config"]["count_max"] == 2
    assert chronis("update", rule, "--rrule", "FREQ=DAILY;BYHOUR=7")["next_fire_at"] == "2027-01-06T07:00:00Z"
    assert chronis("update", rule, "--every", "20h")["next_fire_at"] == "2027-01-06T02:00:00Z"


def test_a_calendar_timing_made_in_python_is_shown_and_can_become_an_interval(chronis):
    scheduler.every(weeks=2, on="fri", at="09:00").config(job_id="a").emit({})
    assert [chronis("show", "a")[key] for key in ("schedule_kind", "interval_seconds")] == ["calendar", None]
    assert [chronis("update", "a", "--every", "2d")[key] for key in ("schedule_kind", "next_fire_at")] == [
        "interval",
        "2027-01-06T10:00:00Z",
    ]


def test_skips_are_shown_recorded_and_taken_back(chronis, clock):
    rule = chronis.create(*DAILY)["id"]
    assert chronis("skip", rule)["skips"] == [{"at": "2027-01-05T09:00:00Z", "until": "2027-01-05T09:00:00Z"}]
    spanned = chronis("skip", rule, "--at", "2027-01-06", "--until", "2027-01-08")
    assert spanned["next_fire_at"] == "2027-01-09T09:00:00Z"
    assert spanned["skips"][1] == {"at": "2027-01-06T00:00:00Z", "until": "2027-01-08T23:59:59Z"}
    assert chronis("skip", rule, "--undo", "--at", "2027-01-07")["next_fire_at"] == "2027-01-06T09:00:00Z"
    clock.advance(days=2)
    assert [entry["status"] for entry in chronis("log", rule)] == ["emitted", "skipped"]
    nothing = chronis.run("skip", rule, "--undo")
    assert (nothing.status, nothing.stderr) == (0, "warning: Nothing was skipped.\n")
    assert Change.objects.filter(door="cli", action__in=["skip", "unskip"]).count() == 3


def test_a_list_is_in_the_order_of_the_fires_that_are_not_skipped(chronis):
    first, second, third = (chronis.create("--cron", f"0 {hour} * * *")["id"] for hour in (7, 8, 9))
    chronis("skip", first)
    assert [rule["id"] for rule in chronis("list")] == [second, third, first]
    assert [rule["id"] for rule in chronis("list", "--limit", 2)] == [second, third]


@pytest.mark.once
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("update --rrule FREQ=DAILY --in 1h", "--in and --rrule cannot be combined"),
        ("update --rrule FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "would never fire"),
        ("update --exclude 08:00-10:00", "leaves nothing"),
        ("update --exclude saturdy", "Did you mean 'saturday'?"),
        ("update --if-excluded later", "invalid choice"),
        ("skip --at 2027-01-05T09:30", "The next one is 2027-01-06 09:00:00"),
        ("skip --undo --until 2027-01-06", "not allowed with"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(chronis, command, cause):
    rule = chronis.create(*DAILY)
    assert cause in chronis.refusal(*command.split(), rule["id"])
    assert chronis("show", rule["id"]) == rule
