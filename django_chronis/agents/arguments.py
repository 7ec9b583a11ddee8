"""From what a model sent to values of the types that the tool declares."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django_chronis.agents.definitions import Parameter, Tool
from django_chronis.conf import suggestion
from django_chronis.db.storable import JSON_BYTES
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.operations import values

_LONGEST_TEXT = 6 * JSON_BYTES  # JSON can spell a byte in six characters.
_WHOLE = re.compile(r"\s*(\d{1,18})(\.0*)?\s*", re.ASCII)


def read(tool: Tool, sent: object) -> dict[str, Any]:
    """The arguments that were really given: models fill those that they do not use with null or ""."""
    given = {} if _is_unused(sent) else _object("The input", sent)
    arguments = {}
    for name, value in given.items():
        if _is_unused(value):
            continue
        if name not in tool.parameters:
            hint = suggestion(name if isinstance(name, str) else "", tool.parameters)
            raise InvalidScheduleError(f"{tool.name} has no argument {shown(name)}. {hint}")
        arguments[name] = _typed(name, value, tool.parameters[name])
    for name, parameter in tool.parameters.items():
        if parameter.required and name not in arguments:
            raise InvalidScheduleError(f"{tool.name} needs {name}. {parameter.description}")
    return arguments


def _is_unused(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _typed(name: str, value: object, parameter: Parameter) -> object:
    match parameter.type:
        case "object":
            return _object(name, value)
        case "integer":
            whole = _WHOLE.fullmatch(str(value)) if isinstance(value, str | float) else None
            return values.whole(name, int(whole[1]) if whole else value, 1, parameter.most)
        case "boolean":
            word = value.strip().lower() if isinstance(value, str) else ""
            return values.flag(name, {"true": True, "false": False}.get(word, value))
        case _:
            return _string(name, value)


def _string(name: str, value: object) -> str:
    if isinstance(value, str):
        return value if name == "message" else value.strip()
    if name == "random_count" and isinstance(value, list) and len(value) == 2:
        return "-".join(_string("Each end of random_count", end) for end in value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18:
        return str(value).removesuffix(".0")
    raise values.refused(name, value, "a string")


def _object(name: str, value: object) -> dict[Any, Any]:
    if isinstance(value, str):
        if len(value) > _LONGEST_TEXT:
            raise InvalidScheduleError(f"{name} is larger than 1 MiB. Store the data elsewhere and pass its id.")
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise values.refused(name, value, f"a JSON object ({error!s:.100})") from None
    if not isinstance(value, Mapping):
        raise values.refused(name, value, "a JSON object")
    return dict(value)
