"""Time zone names."""

import re
from datetime import UTC
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from django_chronis.errors import InvalidScheduleError, shown

UTC_ZONE = ZoneInfo("UTC")

_AREA_AND_CITY = re.compile(r"[A-Z][A-Za-z]*(/[A-Z][\w+-]*){1,2}", re.ASCII)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(\d\d?)(?::?(\d\d))?", re.ASCII)

# EST, MST and HST are in the IANA database, but as fixed offsets, which is rarely what is meant.
_ABBREVIATIONS = {
    abbreviation: name
    for name, abbreviations in {
        "America/Los_Angeles": "pst pdt pt pacific",
        "America/Denver": "mst mdt mt mountain",
        "America/Chicago": "cst cdt ct central",
        "America/New_York": "est edt et eastern",
        "America/Anchorage": "akst akdt",
        "America/Sao_Paulo": "brt",
        "Pacific/Honolulu": "hst",
        "Pacific/Auckland": "nzst nzdt",
        "Europe/London": "bst",
        "Europe/Berlin": "cest",
        "Europe/Athens": "eest",
        "Europe/Moscow": "msk",
        "Asia/Kolkata": "ist",
        "Asia/Singapore": "sgt",
        "Asia/Hong_Kong": "hkt",
        "Asia/Seoul": "kst",
        "Asia/Tokyo": "jst",
        "Australia/Sydney": "aest aedt",
    }.items()
    for abbreviation in abbreviations.split()
}
_PLACES_BY_OFFSET = {
    "-8:00": "America/Los_Angeles",
    "-7:00": "America/Denver",
    "-6:00": "America/Chicago",
    "-5:00": "America/New_York",
    "-3:00": "America/Sao_Paulo",
    "+1:00": "Europe/Berlin",
    "+2:00": "Europe/Athens",
    "+3:00": "Europe/Istanbul",
    "+5:30": "Asia/Kolkata",
    "+7:00": "Asia/Bangkok",
    "+8:00": "Asia/Shanghai",
    "+9:00": "Asia/Tokyo",
    "+10:00": "Australia/Sydney",
}
_USE_A_NAME = "Use an IANA name such as 'Europe/Berlin', or 'UTC'."


def parse_zone(name: str | ZoneInfo) -> ZoneInfo:
    """The zone with this IANA name, in any case. Its `key` is the name to store.

    Raises `InvalidScheduleError`, with a suggestion, for an unknown name, an abbreviation or an offset.
    """
    given: object = name
    if given is UTC:
        return _find("UTC")
    text = given.key if isinstance(given, ZoneInfo) else given
    if not isinstance(text, str) or len(text) > 100:
        raise InvalidScheduleError(f"{shown(name)} is not the name of a time zone. {_USE_A_NAME}")
    return _find(text)


@lru_cache(maxsize=1024)
def _find(text: str) -> ZoneInfo:
    name = text.strip()
    folded = name.lower().replace(" ", "_")
    if folded in ("utc", "z"):
        return ZoneInfo("UTC")
    if folded in _ABBREVIATIONS:
        raise InvalidScheduleError(
            f"Time zone {shown(text)} is an abbreviation, which does not say whose clock changes to "
            f"follow. Did you mean {_ABBREVIATIONS[folded]!r}?"
        )
    if _AREA_AND_CITY.fullmatch(name):
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            pass
    if folded in _names():
        return ZoneInfo(_names()[folded])
    if offset := _OFFSET.fullmatch(name.lower()):
        raise InvalidScheduleError(
            f"Time zone {shown(text)} is an offset, not a zone. {_instead_of_offset(*offset.groups('00'))}"
        )
    raise InvalidScheduleError(f"Unknown time zone {shown(text)}. {_instead_of_name(folded)}")


@cache
def _names() -> dict[str, str]:
    """Every zone by its lower-case name. This opens hundreds of files, so exact names go without it."""
    # "localtime" would mean a different zone on each host.
    return {name.lower(): name for name in available_timezones() if not name.endswith(("localtime", "Factory"))}


def _instead_of_offset(sign: str, hours: str, minutes: str) -> str:
    if int(hours) == int(minutes) == 0:
        return "Did you mean 'UTC'?"
    place = _PLACES_BY_OFFSET.get(f"{sign}{int(hours)}:{minutes}")
    advice = f"Name the place, such as {place!r}." if place else _USE_A_NAME
    fixed = _names().get(f"etc/gmt{'-' if sign == '+' else '+'}{int(hours)}")
    if fixed and minutes == "00":
        advice += f" For that offset all year, use {fixed!r} (IANA reverses the sign)."
    return advice


def _instead_of_name(folded: str) -> str:
    from difflib import get_close_matches

    cities = {key.rpartition("/")[2]: name for key, name in sorted(_names().items(), reverse=True)}
    for wanted, names in ((folded.rpartition("/")[2], cities), (folded, _names())):
        if close := get_close_matches(wanted, names, n=1, cutoff=0.75):
            return f"Did you mean {names[close[0]]!r}?"
    return _USE_A_NAME
