"""Lists, ordinals and times of day in plain English."""

from collections.abc import Sequence

from django_chronis.timing.blocks import SECOND

WEEKDAYS_FROM_MONDAY = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def abridged(parts: Sequence[str], most: int = 6) -> str:
    return listed(parts if len(parts) <= most else [*parts[: most - 1], f"{len(parts) - most + 1} more"])


def every(amount: int, unit: str) -> str:
    return f"every {unit}" if amount == 1 else f"every {amount} {unit}s"


def positions(numbers: Sequence[int]) -> str:
    """`1st, 2nd last and last`, for 1, -2 and -1."""
    return listed([position(number) for number in sorted(numbers, key=lambda number: (number < 0, number))])


def position(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{position(-number)} last"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def time_of_day(micros: int) -> str:
    """`09:30`, with seconds if it has any."""
    minutes, seconds = divmod(micros // SECOND, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
