"""A job's arguments as they are stored: plain JSON, and in another column the types of the values that JSON lacks.

The types mirror the arguments. For `run(f, 7, [day], price=amount)` they are `{"1": {"0": "date"}}` for `args` and
`{"price": "decimal"}` for `kwargs`. So nothing inside the arguments is ever taken for a marker.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.dateparse import parse_duration
from django.utils.duration import duration_iso_string

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.storable import check_json, decoded, json_text

Types = dict[str, Any]  # By key or position: the name of a type, or the Types of a list or dict.


class _Codec(NamedTuple):
    type: type
    write: Callable[[Any], str]
    read: Callable[[str], object]


def _time_text(value: time) -> str:
    if value.tzinfo is not None and value.utcoffset() is None:
        raise InvalidScheduleError(
            f"The time {value} is in the zone {value.tzinfo}, whose offset depends on the day. "
            "Pass a datetime, or the time and the zone's name apart."
        )
    return time.isoformat(value)


_CODECS = {
    "uuid": _Codec(UUID, UUID.__str__, UUID),
    "decimal": _Codec(Decimal, Decimal.__str__, Decimal),
    "datetime": _Codec(datetime, datetime.isoformat, datetime.fromisoformat),  # Before date, of which it is a kind.
    "date": _Codec(date, date.isoformat, date.fromisoformat),
    "time": _Codec(time, _time_text, time.fromisoformat),
    "timedelta": _Codec(timedelta, duration_iso_string, parse_duration),
}
_TYPES = tuple(codec.type for codec in _CODECS.values())


def dump_arguments(name: str, value: object) -> tuple[str, Types]:
    """The JSON of `args` or `kwargs`, and their types. Raises InvalidScheduleError."""
    try:
        return json_text(value, name), {}
    except InvalidScheduleError:
        pass  # Only arguments that are not plain pay for a second look.
    check_json(value, name, also=_TYPES)
    plain, types = _split(value)
    return json_text(plain, name), types


def _split(value: Any) -> tuple[Any, Any]:
    if isinstance(value, dict | list | tuple):
        parts = {key: _split(item) for key, item in (value.items() if isinstance(value, dict) else enumerate(value))}
        plain = {key: item for key, (item, _) in parts.items()}
        types = {key if isinstance(key, str) else str(key): own for key, (_, own) in parts.items() if own}
        return plain if isinstance(value, dict) else list(plain.values()), types
    for name, codec in _CODECS.items():
        if isinstance(value, codec.type):
            return codec.write(value), name
    return value, None


def with_types(plain: Any, types: Any) -> Any:
    """A copy of plain JSON, with the values that `types` names read from their text. Raises ValueError."""
    with suppress(ArithmeticError, LookupError, RecursionError, TypeError):
        if isinstance(types, dict) and isinstance(plain, dict | list):
            typed: Any = plain.copy()
            for key, own in types.items():
                place = key if isinstance(plain, dict) else int(key)
                typed[place] = with_types(typed[place], own)
            return typed
        if isinstance(plain, str) and (value := _CODECS[types].read(plain)) is not None:
            return value
    raise ValueError(f"{shown(plain)} cannot be read as {shown(types)}")


def dump_types(types: dict[str, Types]) -> str | None:
    """The column for types that are keyed by "args" and "kwargs"."""
    stored = {name: own for name, own in types.items() if own}
    return json.dumps(stored) if stored else None


def load_types(column: str) -> dict[str, Types]:
    """Raises ValueError if the column is damaged."""
    if not isinstance(stored := decoded(column, None), dict) or stored.keys() - {"args", "kwargs"}:
        raise ValueError(f"The types of its arguments are damaged: {shown(column)}.")
    return stored
