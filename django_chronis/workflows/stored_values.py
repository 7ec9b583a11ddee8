"""A step's value, error and arguments in the form in which they are stored, and back."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django_chronis.errors import InvalidScheduleError, SchedulerError, class_path, class_paths
from django_chronis.storable import JSON_DEPTH, decoded, storable, with_text_keys


def dump_value(value: object, name: str) -> tuple[str, str | None]:
    """Its JSON, and that of its types. Raises InvalidScheduleError."""
    from django_chronis.models.arguments import dump_arguments

    try:
        text, types = dump_arguments(name, with_text_keys(value, name))
    except RecursionError:
        raise InvalidScheduleError(f"{name} is nested more than {JSON_DEPTH} deep. Flatten it.") from None
    return text, json.dumps(types) if types else None


def load_value(text: str | None, types: str | None) -> Any:
    from django_chronis.models.arguments import with_types

    plain = json.loads(text or "null")
    return with_types(plain, json.loads(types)) if types else plain


def digest_of(arguments: object) -> str:
    """Of what is JSON in them, or of a type that a job's arguments may have. A model instance counts as its key."""
    try:
        text = _encode(arguments)
    except (TypeError, ValueError, RecursionError):  # Keys that cannot be sorted, or a circle.
        text = ""
        with suppress(ValueError, RecursionError):
            text = _encode(json.loads(json.dumps(arguments, default=_comparable, skipkeys=True)))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _comparable(value: Any) -> object:
    if isinstance(value, UUID | Decimal | date | time | timedelta):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(map(_encode, value))
    return [value._meta.label, value.pk] if hasattr(value, "_meta") and hasattr(value, "pk") else None


_encode = json.JSONEncoder(default=_comparable, sort_keys=True).encode


def dump_exception(exception: BaseException) -> str:
    """Its classes, and those of its arguments and attributes that can be stored."""
    args, attributes = None, {}
    with suppress(Exception):
        args = dump_value(exception.args, "args")
    for name, value in getattr(exception, "__dict__", {}).items():
        with suppress(Exception):
            attributes[name] = dump_value(value, name)
    if args is None:
        args = "[]", None
        with suppress(Exception):
            args = json.dumps([storable(str(exception))]), None
    return json.dumps({"classes": class_paths(exception), "args": args, "attributes": attributes})


def load_exception(text: str | None, error: str | None) -> BaseException:
    """Of the first of its classes that this process has loaded. Any `except` that could name a class has loaded it.

    Nothing is imported, and no `__init__` is called.
    """
    stored, loaded = decoded(text, {}), {class_path(each): each for each in _subclasses(BaseException)}
    for kind in filter(None, map(loaded.get, stored.get("classes", ()))):
        with suppress(Exception):
            args = load_value(*stored["args"])
            exception = kind.__new__(kind, *args)
            vars(exception).update({name: load_value(*each) for name, each in stored["attributes"].items()})
            BaseException.__init__(exception, *args)
            return exception
    return SchedulerError(error)


def _subclasses(kind: type[BaseException]) -> Iterator[type[BaseException]]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)
