"""Reading a random-daytime schedule's window and count."""

import re

from django_chronis.errors import InvalidScheduleError, shown

MAX_COUNT = 100

_TO = r" ?(?:-|\u2013|to) ?"
_CLOCK = r"(\d\d?):([0-5]\d)(?::00)?"
_WINDOW = re.compile(_CLOCK + _TO + _CLOCK, re.ASCII)
_COUNT = re.compile(rf"(\d+)(?:{_TO}(\d+))?", re.ASCII)


def parse_window_and_count(window: object, count: object) -> tuple[int, int, int, int]:
    """The window's start and end in minutes after midnight, and the least and most slots in it."""
    (start, end), (least, most) = _window(window), _count(count)
    if most > ((end - start) % 1440 or 1440) * 60:
        raise InvalidScheduleError(
            f"Count {shown(count)} does not fit the window {shown(window)}, as slots are at least "
            "a second apart. Widen the window or lower the count.",
            field="count",
        )
    return start, end, least, most


def _window(value: object) -> tuple[int, int]:
    if match := _match(_WINDOW, value):
        start, end = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
        if start == end:
            raise InvalidScheduleError(
                f"Window {shown(value)} is empty: it ends when it starts. For all day, use '00:00-24:00'.",
                field="window",
            )
        if start < 1440 and end <= 1440:
            return start, end or 1440
    raise InvalidScheduleError(
        f"Cannot read {shown(value)} as a window. Use two 24-hour times, as in '09:00-22:30'.", field="window"
    )


def _count(value: object) -> tuple[int, int]:
    low = high = value
    if match := _match(_COUNT, value):
        low, high = int(match[1]), int(match[2] or match[1])
    elif isinstance(value, list | tuple) and len(value) == 2:
        low, high = value
    if type(low) is not int or type(high) is not int:
        raise InvalidScheduleError(
            f"Cannot read {shown(value)} as a count. Use a whole number such as 2, or a range such as '2-3'.",
            field="count",
        )
    if not (1 <= low <= MAX_COUNT and 1 <= high <= MAX_COUNT):
        raise InvalidScheduleError(f"Count {shown(value)} is out of range. Use 1 to {MAX_COUNT} a day.", field="count")
    if low > high:
        raise InvalidScheduleError(f"Count {shown(value)} runs backwards. Use '{high}-{low}'.", field="count")
    return low, high


def _match(pattern: re.Pattern[str], value: object) -> re.Match[str] | None:
    if isinstance(value, str) and len(value) <= 100:
        return pattern.fullmatch(" ".join(value.lower().split()))
    return None
