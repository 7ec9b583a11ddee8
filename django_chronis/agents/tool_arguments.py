"""From what a model sent to values of the types that the tool declares."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django_chronis import values
from django_chronis.agents.definitions import Parameter, Tool
from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, concerning, shown
from django_chronis.storable import JSON_BYTES

_LONGEST_TEXT = 6 * JSON_BYTES  # JSON can spell a byte in six characters.
_WHOLE = re.compile(r"\s*(\d{1,18})(\.0*)?\s*", re.ASCII)


def read(tool: Tool, sent: object) -> dict[str, Any]:
    """The arguments that were really given: models fill those that they do not use with null, "" or []."""
    given = {} if _is_unused(sent) else _object("The input", sent)
    arguments = {}
    for name, value in given.items():
        if _is_unused(value):
            continue
        if name not in tool.parameters:
            hint = suggestion(name if isinstance(name, str) else "", tool.parameters)
            raise InvalidScheduleError(f"{tool.name} has no argument {shown(name)}. {hint}")
        with concerning(name):
            typed = _typed(name, value, tool.parameters[name])
        if typed != []:
            arguments[name] = typed
    for name, parameter in tool.parameters.items():
        if parameter.required and name not in arguments:
            raise InvalidScheduleError(f"{tool.name} needs {name}. {parameter.description}", field=name)
    return arguments


def _is_unused(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or (isinstance(value, list) and not value)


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
        case "array":
            return [_chosen(f"An entry of {name}", entry, parameter) for entry in _entries(name, value)]
        case _:
            return _chosen(name, _string(name, value), parameter)


def _chosen(name: str, text: str, parameter: Parameter) -> str:
    return values.choice(name, text.lower(), parameter.choices) if parameter.choices else text


def _entries(name: str, value: object) -> list[str]:
    """From a list, its JSON text, or one string with commas between the entries."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = _decoded(name, value, "a JSON list of strings")
    items: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str | None) for each in items):
        raise values.refused(name, value, "a list of strings")
    return [entry.strip() for each in items if each for entry in each.split(",") if entry.strip()]


def _string(name: str, value: object) -> str:
    if name == "rrule" and isinstance(value, str) and value.lstrip().startswith("["):
        value = _decoded(name, value, "a rule, or a JSON list of its lines")
    if isinstance(value, str):
        return value if name == "message" else value.strip()
    if name == "random_count" and isinstance(value, list) and len(value) == 2:
        return "-".join(_string("Each end of random_count", end) for end in value)
    if name == "rrule" and isinstance(value, list):  # Google Calendar's API gives the lines so.
        return "\n".join(_string("Each line of rrule", line) for line in value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18:
        return str(value).removesuffix(".0")
    raise values.refused(name, value, "a string")


def _object(name: str, value: object) -> dict[Any, Any]:
    if isinstance(value, str):
        value = _decoded(name, value, "a JSON object")
    if not isinstance(value, Mapping):
        raise values.refused(name, value, "a JSON object")
    return dict(value)


def _decoded(name: str, text: str, wanted: str) -> object:
    if len(text) > _LONGEST_TEXT:
        raise InvalidScheduleError(f"{name} is larger than 1 MiB. Store the data elsewhere and pass its id.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise values.refused(name, text, f"{wanted} ({error!s:.100})") from None
