"""Public holidays and market closures, from the optional `holidays` package. It is slow to import, so it comes late."""

import warnings
from bisect import bisect_left
from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any

from django_chronis.errors import InvalidScheduleError, shown

_RECENT_YEAR = 2025  # Every calendar has data for it.
_FORM = "Use a country, a region or a market, as in 'holidays:US', 'holidays:DE-BY' or 'holidays:NYSE'."


@lru_cache(maxsize=1024)
def parse_calendar(name: str) -> str:
    """The code to store: `DE-BY` for `de_by`. Raises `InvalidScheduleError`, with a suggestion."""
    wanted = name.strip().upper().replace("_", "-").replace("/", "-").replace(":", "-")
    codes = _codes()
    if code := codes.get(wanted.replace("-", " ")):
        return code
    place, _, region = (part.strip() for part in wanted.partition("-"))
    if place not in codes:
        raise InvalidScheduleError(f"Unknown holidays {shown(name)}. {_nearest(place, codes, '')}{_FORM}")
    code = codes[place]
    calendar = _calendar(code)
    regions = {each.upper(): each for each in calendar.subdivisions}
    regions |= {alias.upper(): each for alias, each in calendar.subdivisions_aliases.items()}
    if region in regions:
        return f"{code}-{regions[region]}"
    known = f"Its regions are {', '.join(calendar.subdivisions)}." if regions else f"Use 'holidays:{code}'."
    raise InvalidScheduleError(
        f"Unknown holidays {shown(name)}: {code} has no such region. {_nearest(region, regions, f'{code}-')}{known}"
    )


@lru_cache(maxsize=2048)
def holidays_in(code: str, year: int) -> Mapping[int, str]:
    """The names of a year's holidays, observed days included, by the date's ordinal."""
    place, _, region = code.partition("-")
    with warnings.catch_warnings():
        # A search may look decades ahead, and some countries warn of every year that they have no tables for.
        warnings.simplefilter("ignore")
        days: Mapping[date, str] = _calendar(place, subdiv=region or None, years=year, language="en_US")
    return {day.toordinal(): name for day, name in days.items()}


@lru_cache(maxsize=1024)
def last_known_year(code: str) -> int:
    """Most calendars state it. India's goes on without its lunar holidays, and only warns of that."""
    place, _, region = code.partition("-")

    def is_incomplete(year: int) -> bool:
        with warnings.catch_warnings(record=True, action="always") as caught:
            _calendar(place, subdiv=region or None, years=year)
        return any("available only" in str(each.message) for each in caught)

    years = range(_RECENT_YEAR + 1, _calendar(place).end_year + 1)
    return _RECENT_YEAR + bisect_left(years, True, key=is_incomplete)


def _calendar(code: str, **options: Any) -> Any:
    import holidays

    return getattr(holidays, code)(**options)


@cache
def _codes() -> dict[str, str]:
    """Every country and market by its upper-case codes and name."""
    try:
        from holidays.registry import COUNTRIES, FINANCIAL
    except ImportError:
        raise InvalidScheduleError(
            "Excluding holidays needs the holidays package. Install it with: pip install 'django-chronis[holidays]'."
        ) from None
    # A market keeps the code that was given, since few people know NYSE as XNYS.
    codes = {code.upper(): code for _, *aliases in FINANCIAL.values() for code in aliases}
    for name, (_, code, *aliases) in COUNTRIES.items():
        codes |= dict.fromkeys((name.upper().replace("_", " "), code, *aliases), code)
    return codes


def _nearest(word: str, codes: Mapping[str, str], prefix: str) -> str:
    close = get_close_matches(word, codes, n=1, cutoff=0.5)
    return f"Did you mean 'holidays:{prefix}{codes[close[0]]}'? " if close else ""
