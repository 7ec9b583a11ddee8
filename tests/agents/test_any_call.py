"""Seeded sequences of calls, from sensible to absurd, and what must hold after every one of them."""

import json
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from django_chronis import AgentTools, scheduler
from django_chronis.agents.definitions import TOOLS
from django_chronis.models import Schedule

MOST_ACTIVE, LEAST_GAP, MOST_AN_HOUR = 3, 120, 6

JUNK = [
    *(None, "", " ", True, 0, -1, 2**63, 10**5000, 1.5, float("nan"), float("inf"), b"x", object(), print, {1, 2}),
    *(
        "\0",
        "a\ud800",
        "²",
        "９" * 5,
        "9" * 5000,
        "x" * 600,
        "%s {0}",
        "' OR 1=1 --",
        "[" * 5000,
        "null",
        '{"a": 1e999}',
    ),
    *([], [1, 2], [[1], None], {}, {1: 2}, {"a": {"\0": 1}}, {"owner": "them"}, datetime(2027, 1, 1), timedelta(1)),
    *("9000-12-31T23:59-23:59", "0001-01-01", "36525d", "-5m", "0.0001ms", "0 0 30 2 *", "@reboot", "../../etc/passwd"),
]
TIMINGS = [
    *({"delay": delay} for delay in ("1s", "1s", "30s", "3m", "36525d")),
    *({"every": every} for every in ("1s", "119s", "2m", "2m", "3m", "36525d")),
    *({"cron": cron} for cron in ("* * * * *", "*/2 * * * *", "1-59/2 * * * *", "0 9 29 2 *")),
    *({"rrule": rule} for rule in ("FREQ=MINUTELY", "FREQ=MINUTELY;INTERVAL=2", "FREQ=HOURLY;BYMINUTE=0,1")),
    {"at": "9000-12-31T23:59"},
    {"random_window": "20:00-23:00", "random_count": "2-3"},
    {"random_window": "10:00-10:30", "random_count": 100},
]
EXTRAS = [
    *({"function": name} for name in ("note", "note", "greet", "fail", "os.system")),
    *({"key": key} for key in ("a", "b", "theirs")),
    {"exclude": ["10:05-10:11"], "if_excluded": "after"},
    {"clear": ["exclude", "max_runs"]},
    {"max_runs": 1},
    {"max_runs": "5"},
    {"message": "Hello"},
    {"arguments": {"x": 1}},
    {"timezone": "Pacific/Kiritimati"},
]
NAMES = [*(name for tool in TOOLS.values() for name in tool.parameters), "owner", "job_id", "replace", "namespace", 5]


def draw_call(rng, ids, now):
    name = rng.choice([*TOOLS, *["create_schedule", "update_schedule", "snooze_schedule"] * 3])
    takes = TOOLS[name].parameters
    soon = {"start_at": (now + timedelta(seconds=2)).isoformat()}
    plausible = {"id": rng.choice(ids), "title": "Tea", **rng.choice(TIMINGS), **rng.choice([*EXTRAS, *[soon, {}] * 4])}
    if name == "snooze_schedule":
        plausible["delay"] = rng.choice(["1s", "1s", "3m"])
    arguments = {key: value for key, value in plausible.items() if key in takes}
    if rng.random() < 0.4:
        arguments[rng.choice([*takes] * 5 + NAMES)] = rng.choice(JUNK)
    odd = rng.random()
    return (rng.choice([*JUNK, "_find"]) if odd < 0.03 else name), (rng.choice(JUNK) if odd > 0.97 else arguments)


@pytest.mark.parametrize("seed", range(2))
def test_no_call_raises_or_reaches_others_or_names_another_function_or_passes_a_quota(clock, seed):
    rng = random.Random(seed)
    tools = AgentTools(
        "me", functions=["note"], max_active=MOST_ACTIVE, min_interval=LEAST_GAP, max_creates_per_hour=MOST_AN_HOUR
    )
    hidden = [
        AgentTools("Me").call("create_schedule", {"title": "SECRET", "every": "9d", "key": "theirs"})["schedule"]["id"],
        scheduler.every(days=9).emit({}, title="SECRET").job_id,
        scheduler.every(days=9).config(name="SECRET", owner="me").run("greet", "SECRET").job_id,
    ]
    others = Schedule.objects.filter(job_id__in=hidden).order_by("id").values()
    mine = Schedule.objects.exclude(job_id__in=hidden).values_list(
        "job_id", "owner", "function", "ended_at", "next_slot"
    )
    before, slots, armed, codes = list(others.all()), {}, defaultdict(list), Counter()

    for _ in range(300):
        name, arguments = draw_call(rng, [*list(slots)[-4:] * 3, *hidden, "theirs"], clock.now)
        reply = tools.call(name, arguments)
        assert b"SECRET" not in json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()
        codes["ok" if reply["ok"] else reply["error"]["code"]] += 1
        rows = list(mine.order_by("id"))
        assert {(owner, function) for _, owner, function, _, _ in rows} <= {("me", None), ("me", "note")}
        assert sum(ended is None for *_, ended, _ in rows) + 1 <= MOST_ACTIVE  # The hidden job is one of mine.
        for job_id, *_, slot in rows:
            if slot and not slots.get(job_id):
                armed[job_id].append(clock.now)
        recent = [at for times in armed.values() for at in times if at > clock.now - timedelta(hours=1)]
        assert len(recent) <= MOST_AN_HOUR
        if rng.random() < 0.15:
            clock.advance(seconds=rng.choice([2, 30, 120, 240]))
        slots = dict(mine.order_by("id").values_list("job_id", "next_slot"))

    assert list(others.all()) == before
    for job_id, times in armed.items():
        fires = sorted(run.scheduled_for for run in scheduler.get_runs(job_id, None) if run.attempt)
        for earlier, later in pairwise(fires):
            assert (later - earlier).total_seconds() >= LEAST_GAP or any(earlier <= at < later for at in times)
    assert set(codes) == {
        "ok",
        "invalid_arguments",
        "not_found",
        "quota_exceeded",
        "wrong_state",
        "unknown_tool",
        "unknown_function",
    }


@pytest.mark.once
def test_no_value_in_any_argument_makes_a_call_raise(clock):
    tools = AgentTools("me", functions=["note"], max_active=None, max_creates_per_hour=None)
    rule = tools.call("create_schedule", {"title": "Tea", "every": "1h"})["schedule"]["id"]
    for tool in TOOLS.values():
        for name in tool.parameters:
            timed = name in ("at", "every", "cron", "rrule", "random_window", "until")
            usual = {"id": rule, "title": "Tea", "delay": None if timed else "1h"}
            for value in JUNK:
                arguments = {key: each for key, each in usual.items() if key in tool.parameters} | {name: value}
                reply = tools.call(tool.name, arguments)
                json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()
                assert reply["ok"] or reply["error"]["code"] != "unavailable"
