"""Values as Python source, which evaluates to the same value and can do nothing else."""

import ast
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

from django_chronis.errors import InvalidScheduleError, shown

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


def _plain(value: object) -> str:
    text = repr(value)
    try:
        if ast.literal_eval(text) == value:
            return text
    except (ValueError, SyntaxError):
        pass
    raise InvalidScheduleError(f"{shown(value)} cannot be printed as a plain value. Declare this job by hand.")
