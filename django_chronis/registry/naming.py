"""The name that a callable has unless it is given one, and how far that name tells it from other callables."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType
from typing import Any
from uuid import UUID

from django_chronis.registry.task_queues import is_task, task_name
from django_chronis.storable import LABEL_LENGTH

_PLAIN = (str, bytes, int, float, type(None), Decimal, UUID, date, Enum, PurePath)
_DEEPEST = 4


def default_name(function: Any) -> str:
    if is_task(function):
        return task_name(function)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}.{named.__qualname__}"[-LABEL_LENGTH + 10 :]


def why_nameless(function: Any) -> str | None:
    """What it is, if its default name says nothing of what it does. Such a name may mean another after a deploy."""
    if is_task(function):
        return "a Celery signature with arguments" if _is_bound_signature(function) else None
    if not hasattr(function, "__qualname__"):
        if isinstance(function, partial):
            return "a partial"
        wraps = FunctionType in map(type, _fields(function).values())
        return "an object around a function, made without functools.update_wrapper" if wraps else None
    if is_lambda(function):
        return "a lambda"
    if "<locals>" in function.__qualname__ and inspect.isfunction(inner := inspect.unwrap(function)):
        is_defined_here = any(each is inner.__code__ for frame in _stack() for each in frame.f_code.co_consts)
        return None if is_defined_here else "made by a factory, or by a decorator without functools.wraps"
    return None


def is_lambda(function: Any) -> bool:
    return type(function) is FunctionType and function.__name__ == "<lambda>"


def is_one_of_many(function: Any) -> bool:
    """Whether the same definition can give other callables with this default name, as a class or a factory does."""
    if is_task(function):
        return _is_bound_signature(function)
    name = getattr(function, "__qualname__", "<")
    return "<" in name or not (inspect.ismodule(owner := getattr(function, "__self__", None)) or owner is None)


def name_by_contents(function: Any) -> str:
    """The default name, and a digest of what the callable holds. It does not depend on what else is registered."""
    name = default_name(function)
    if not is_one_of_many(function) or not (marks := list(_marks(function, _DEEPEST))[1:]):
        return name
    return f"{name[-LABEL_LENGTH + 10 :]}#{hashlib.sha256(ascii(marks).encode()).hexdigest()[:9]}"


def is_copy(one: Any, other: Any) -> bool:
    """Whether the same code has made the same thing again, as it does when Django calls an app's `ready` twice."""
    if type(one) is not type(other):
        return False
    if one is other or issubclass(type(one), _PLAIN):
        return one is other or bool(one == other)
    if not (type(one) is partial or (type(one) is FunctionType and one.__code__ is other.__code__)):
        return False
    ours, theirs = _held(one), _held(other)
    return len(ours) == len(theirs) and all(a is one or is_copy(a, b) for a, b in zip(ours, theirs, strict=True))


@dataclass(frozen=True)
class Origin:
    """When a callable was registered. A reloaded module runs as a new code object, and has a new spec."""

    module: str | None = None  # The innermost module that was being run,
    code: CodeType | None = None  # and its code.
    spec: object = None  # Of the module that defines the callable.

    @classmethod
    def of(cls, function: Any) -> "Origin":
        home = task_name(function).rpartition(".")[0] if is_task(function) else getattr(function, "__module__", "")
        spec = getattr(sys.modules.get(home), "__spec__", None)
        for frame in _stack():
            if frame.f_code.co_name == "<module>":
                return cls(frame.f_globals.get("__name__"), frame.f_code, spec)
        return cls(spec=spec)

    def reruns(self, earlier: "Origin") -> bool:
        """Whether the module that registered then is being run again: reloaded, or imported besides being a script."""
        if self.code is None or earlier.code is None or self.code is earlier.code:
            return False
        return self.module == earlier.module or self.code.co_filename == earlier.code.co_filename


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        yield frame


def _is_bound_signature(task: Any) -> bool:
    return issubclass(type(task), dict) and any(task.get(key) for key in ("args", "kwargs"))


def _fields(value: Any) -> dict[str, Any]:
    return getattr(value, "__dict__", {})


def _held(value: Any) -> list[Any]:
    if type(value) is partial:
        return [value.func, *value.args, *value.keywords, *value.keywords.values()]
    held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            held.append(cell.cell_contents)
    return held


def _marks(value: Any, depth: int) -> Iterator[object]:
    """Its name, and then whatever is the same in another process. It asks `type`, which wakes no lazy object."""
    kind = type(value)
    if issubclass(kind, _PLAIN):
        yield value
        return
    parts: list[Any]
    if issubclass(kind, dict | list | tuple):
        yield kind.__name__
        parts = list(value.items() if issubclass(kind, dict) else value)
    elif kind is CodeType:
        parts = [value.co_code, *value.co_names, *value.co_consts]
    elif kind is FunctionType:
        yield value.__module__, value.__qualname__
        parts = [*([value.__code__] if is_lambda(value) else []), *(_held(value) if is_one_of_many(value) else [])]
    elif kind is partial:
        yield "partial"
        parts = _held(value)
    elif issubclass(kind, type):
        yield value.__module__, value.__qualname__
        parts = []
    elif kind in (MethodType, BuiltinFunctionType):
        yield value.__qualname__
        parts = [] if inspect.ismodule(value.__self__) else [value.__self__]
    else:
        yield kind.__qualname__
        # Only what is likely to say which one it is. A float or a time is more often a reading of a clock.
        parts = [each for each in _fields(value).values() if type(each) in (str, int, UUID, FunctionType)]
    for part in parts if depth else ():
        yield from _marks(part, depth - 1)
