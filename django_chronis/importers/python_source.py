"""Writing Python source, in which a value or a comment from elsewhere can never become code."""

import ast
import keyword
import textwrap
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django_chronis.errors import InvalidScheduleError, shown

_WIDTH = 100
# The output is added to a jobs.py that may have its own `datetime` or `time`, as a module or as a class.
_DATES = "import datetime as dt"
_IMPORTS = {
    UUID: "from uuid import UUID",
    Decimal: "from decimal import Decimal",
    **dict.fromkeys((date, datetime, time, timedelta), _DATES),
}


def literal(value: object) -> str:
    """Raises InvalidScheduleError for anything but JSON and the other types that a job's argument may have."""
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if type(value) not in _IMPORTS:
        return _plain(value)
    if isinstance(value, date | time):
        return f"dt.{type(value).__name__}.fromisoformat({value.isoformat()!r})"
    if isinstance(value, timedelta):
        return repr(value).replace("datetime.", "dt.", 1)
    return repr(value)


def imports_for(value: object) -> set[str]:
    """The lines that `literal(value)` needs above it."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return {line for item in items for line in imports_for(item)}
    return {_IMPORTS[type(value)]} if type(value) in _IMPORTS else set()


def call(name: str, arguments: Iterable[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def keywords(values: Mapping[str, Any]) -> list[str]:
    if all(map(is_name, values)):
        return [f"{name}={literal(value)}" for name, value in values.items()]
    return [f"**{literal(dict(values))}"]


def is_name(text: str) -> bool:
    """Only ASCII, since Python reads some other letters as their plainer twins."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text) and text != "__debug__"


def comment(text: str) -> list[str]:
    printable = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_long_words=False, break_on_hyphens=False)]


def _plain(value: object) -> str:
    text = repr(value)
    try:
        if ast.literal_eval(text) == value:
            return text
    except (ValueError, SyntaxError):
        pass
    raise InvalidScheduleError(f"{shown(value)} cannot be printed as a plain value. Declare this job by hand.")
