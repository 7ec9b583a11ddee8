"""Reading and describing a length of time."""

import re
from datetime import timedelta

from django_chronis.errors import InvalidScheduleError, shown

LONGEST = timedelta(days=36_525)
UNIT_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}

_SPELLINGS = {
    spelling: seconds
    for seconds, spellings in {
        604_800: "w wk wks week weeks",
        86_400: "d day days",
        3_600: "h hr hrs hour hours",
        60: "m min mins minute minutes",
        1: "s sec secs second seconds",
        0.001: "ms millisecond milliseconds",
    }.items()
    for spelling in spellings.split()
}
_CALENDAR_UNITS = {"mo", "mon", "mos", "month", "months", "y", "yr", "yrs", "year", "years"}

_NUMBER = r"(\d+(?:\.\d+)?|\.\d+)"
_PART = re.compile(rf"{_NUMBER} ?([a-z]+)(?:,? (?:and )?|,)?", re.IGNORECASE | re.ASCII)
_ISO = re.compile(
    f"P(?=.)(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}W)?(?:{_NUMBER}D)?(?:T(?=.)(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?",
    re.IGNORECASE | re.ASCII,
)
_ISO_UNITS = ("years", "months", *UNIT_SECONDS)
_FORM = "Use a form such as 90s, 10m, 1h30m, 2d, 1w, '2 hours' or PT10M."


def parse_duration(value: object) -> timedelta:
    """The length of time that a string or timedelta stands for: from zero to 100 years.

    Raises `InvalidScheduleError`.
    """
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, str) and len(value) <= 200:
        seconds = _seconds(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        raise _no_unit(value)
    else:
        raise InvalidScheduleError(f"{shown(value)} is not a duration. {_FORM}")
    if seconds < 0:
        raise InvalidScheduleError(f"Duration {shown(value)} is negative. Use zero or more.")
    if seconds > LONGEST.total_seconds():
        raise InvalidScheduleError(f"Duration {shown(value)} is too long. Use at most 100 years.")
    return timedelta(seconds=seconds)


def describe_duration(seconds: float) -> str:
    """`1 hour 30 minutes`. Exact to the microsecond."""
    whole, microseconds = divmod(round(abs(seconds) * 1_000_000), 1_000_000)
    amounts = {}
    for unit, size in UNIT_SECONDS.items():
        if unit != "weeks" or whole % size == 0:  # "30 days" reads better than "4 weeks 2 days".
            amount, whole = divmod(whole, size)
            amounts[unit] = str(amount)
    amounts["seconds"] += f".{microseconds:06}".rstrip("0").rstrip(".")
    parts = [f"{n} {unit[:-1] if n == '1' else unit}" for unit, n in amounts.items() if n != "0"]
    if not parts:
        return "0 seconds"
    return ("minus " if seconds < 0 else "") + " ".join(parts)


def _seconds(value: str) -> float:
    text = " ".join(value.split())
    sign = -1 if text.startswith("-") else 1
    text = text[1:] if text.startswith(("+", "-")) else text
    if re.fullmatch(r"[\d.:]+", text):
        raise _no_unit(value)
    if iso := _ISO.fullmatch(text.replace(",", ".")):
        parts = [(n, unit) for n, unit in zip(iso.groups(), _ISO_UNITS, strict=True) if n]
    elif text and not _PART.sub("", text):
        parts = _PART.findall(text)
    else:
        raise InvalidScheduleError(f"Cannot read {shown(value)} as a duration. {_FORM}")
    return sign * sum(float(number) * _unit_seconds(unit, value) for number, unit in parts)


def _unit_seconds(unit: str, value: str) -> float:
    if unit == "M":
        raise InvalidScheduleError(
            f"Duration {shown(value)} is ambiguous: M could be minutes or months. "
            "Use m for minutes, or days such as 30d."
        )
    if unit.lower() in _CALENDAR_UNITS:
        raise InvalidScheduleError(
            f"Duration {shown(value)} is ambiguous: months and years vary in length. "
            "Use days such as 30d, or a cron schedule to follow the calendar."
        )
    if unit.lower() not in _SPELLINGS:
        raise InvalidScheduleError(f"Duration {shown(value)} has the unknown unit {shown(unit)}. {_FORM}")
    return _SPELLINGS[unit.lower()]


def _no_unit(value: object) -> InvalidScheduleError:
    return InvalidScheduleError(f"Duration {shown(value)} is ambiguous: it has no unit. {_FORM}")
