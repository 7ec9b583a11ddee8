"""The expected dates follow from each program's own rules. 4 January 2027 is a Monday."""

import re
import warnings
from datetime import UTC

import pytest

from django_chronis import InvalidScheduleError, SchedulerWarning, scheduler

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("clock")]


def refusal(line):
    with pytest.raises(InvalidScheduleError) as caught:
        scheduler.cron(line).preview()
    return str(caught.value)


def followed(line, count):
    """For each suggestion in the refusal, its first slots in UTC."""
    calls = re.findall(r"[Uu]se ((?:cron|rrule|every|once)\(.*?\))\.(?: |$)", refusal(line))
    with warnings.catch_warnings(action="error"):
        previews = [eval(f"scheduler.{call}", {"scheduler": scheduler}).preview(count) for call in calls]
    return [[short(slot) for slot in slots] for slots in previews]


def short(slot):
    return f"{slot.astimezone(UTC):%Y-%m-%d %H:%M:%S}".removeprefix("2027-").removesuffix(":00")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0 15 10 ? * MON-FRI", "01-04 10:15, 01-05 10:15, 01-06 10:15, 01-07 10:15, 01-08 10:15, 01-11 10:15"),
        ("0 0 9 * * *", "01-05 09:00, 01-06 09:00"),
        ("0 0 9 * * 1", "01-11 09:00, 01-18 09:00"),
        ("0 0 9 ? * 0", "01-10 09:00, 01-17 09:00"),
        ("0 0 9 13 * FRI", "08-13 09:00, 2028-10-13 09:00"),
        ("0 0 9 ? * 1 *", "01-10 09:00, 01-17 09:00"),
        ("0 0 9 ? * 6#3 *", "01-15 09:00, 02-19 09:00"),
        ("0 0 9 ? * 6L *", "01-29 09:00, 02-26 09:00"),
        ("0 0 9 ? * L *", "01-09 09:00, 01-16 09:00"),
        ("0 0 9 ? * 7-2 *", "01-09 09:00, 01-10 09:00, 01-11 09:00, 01-16 09:00"),
        ("0 0 9 L-2 * ?", "01-29 09:00, 02-26 09:00"),
        ("0 0 9 LW * ?", "01-29 09:00, 02-26 09:00, 03-31 09:00"),
        ("0 0/20 14 * * ?", "01-04 14:00, 01-04 14:20, 01-04 14:40, 01-05 14:00"),
        ("*/20 * * * * *", "01-04 10:00:20, 01-04 10:00:40, 01-04 10:01"),
        ("30 5 * * * *", "01-04 10:05:30, 01-04 11:05:30"),
        ("30 0 9 ? FEB 6L *", "02-26 09:00:30, 2028-02-25 09:00:30"),
        ("CRON_TZ=Asia/Seoul 0 0 9 * * ?", "01-05 00:00, 01-06 00:00"),
        ("rate(1 day)", "01-05 10:00, 01-06 10:00"),
        ("rate(90 minutes)", "01-04 11:30, 01-04 13:00"),
    ],
)
def test_following_the_refusal_gives_the_dates_that_the_line_means(line, expected):
    assert followed(line, expected.count(",") + 1) == [expected.split(", ")]


@pytest.mark.parametrize("line", ["cron(30 09 ? * 2-7 *)", "30 09 ? * 2-7 *", " CRON( 30  9 ? * MON-SAT * )"])
def test_eventbridge_counts_sunday_as_1_and_is_in_utc(settings, line):
    settings.TIME_ZONE = "Asia/Seoul"
    assert followed(line, 6) == [[f"01-{day:02} 09:30" for day in (5, 6, 7, 8, 9, 11)]]


def test_years_and_a_single_time_bound_the_slots():
    assert followed("0 0 0 1 1 ? 2029-2030", 5) == [["2029-01-01 00:00", "2030-01-01 00:00"]]
    assert followed("cron(59 23 31 12 ? 2028)", 5) == [["2028-12-31 23:59"]]
    assert followed("at(2027-03-01T08:00:00)", 5) == [["03-01 08:00"]]


def test_a_step_from_a_weekday_ends_on_saturday():
    assert "cron('0 9 * * mon-sat/2')" in refusal("0 0 9 ? * 2/2 *")


def test_a_line_that_spring_and_quartz_read_differently_gets_both_readings():
    assert re.search("If it is Spring's, .* If it is Quartz's, ", refusal("0 0 9 ? * 2"))
    assert followed("0 0 9 ? * 2", 1) == [["01-05 09:00"], ["01-11 09:00"]]


@pytest.mark.parametrize(
    "line",
    [
        "0 0 9 31W * ?",
        "5 0 9 15W * ?",
        "0 0 9 * * ? 2027/2",
        "0 0 22-4/3 * * ?",
        "0 0 9 * * */2",
        "cron(0 9 ? * 0 *)",
        "0 0 9 ? * MON/2",
        "0 0 9 * * SUN/2",
        "0 0 9 * * 7/2",
        "0 0 9 ? * MON-FRI/2 *",
        "0 0 9 1 JAN/2 ?",
        "cron(0 9 ? * 2/2 *)",
    ],
)
def test_where_nothing_is_sure_to_match_nothing_is_suggested(line):
    assert re.search("No exact equivalent.*Sunday in Quartz", refusal(line))


@pytest.mark.parametrize(
    ("line", "timing"),
    [("0 22 * * * pwd", "0 22 * * *"), ("0 22 * * 1 /bin/sh -c 'a b'", "0 22 * * 1"), ("@daily ls -l", "@daily")],
)
def test_a_whole_crontab_line_is_told_to_drop_its_command(line, timing):
    assert refusal(line).endswith(f"Drop the command, and use {timing!r}.")


@pytest.mark.parametrize("line", ["H * * * *", "H/15 * * * *", "0 H(0-7) * * thu"])
def test_jenkins_hash_points_to_jitter(line):
    assert "cron('0 * * * *').config(jitter='59m')" in refusal(line)


def test_a_line_cut_down_to_five_fields_is_refused_if_its_weekdays_could_mean_two_things():
    assert re.search(r"ambiguous.*write 'mon-sat'. If not, write \* for the \?", refusal("30 11 ? * 2-7"))
    with warnings.catch_warnings(action="error"):
        for line in (
            "30 11 * * 2-7",
            "30 11 ? * fri#2",
            "30 11 ? * 0-4",
            "30 11 ? * 1-7",
            "30 11 ? * */2",
            "30 11 * * 0/1",
        ):
            scheduler.cron(line).preview(1)


@pytest.mark.parametrize(
    "prefix", ["CRON_TZ=America/Chicago ", 'TZ="America/Chicago"\n', " CRON_TZ = America/Chicago\t"]
)
def test_a_line_may_name_its_zone(prefix):
    rule = scheduler.cron(prefix + "0 6 * * *").emit({})
    assert (rule.timezone, short(rule.next_run_time)) == ("America/Chicago", "01-04 12:00")


def test_the_lines_zone_wins_with_a_warning_and_a_wrong_one_is_refused():
    with pytest.warns(SchedulerWarning, match="timezone='Asia/Seoul' is not used"):
        rule = scheduler.cron("CRON_TZ=America/Chicago @daily").config(timezone="Asia/Seoul").emit({})
    assert rule.timezone == "America/Chicago"
    assert "Did you mean 'America/Chicago'" in refusal("CRON_TZ=America/Chicgo 0 6 * * *")
