"""The tools as each vendor's API wants them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from django_chronis.agents.definitions import TOOLS, Parameter, Tool
from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.registry.annotations import signature_of

Json = dict[str, Any]


def definitions(format: str, functions: Mapping[str, Any]) -> list[Json]:
    """`functions` has those on offer by name, with None for one that this process has not registered."""
    if not isinstance(format, str) or format not in _FORMATS:
        raise InvalidScheduleError(f"Unknown format {shown(format)}. {suggestion(str(format), _FORMATS)}")
    return [_FORMATS[format](tool, _schema(tool, functions)) for tool in TOOLS.values()]


def _schema(tool: Tool, functions: Mapping[str, Any]) -> Json:
    """Flat, since the vendors refuse a top-level anyOf. "Exactly one of" is left to the description."""
    hidden = () if functions else ("function", "arguments")
    properties = {name: _property(each) for name, each in tool.parameters.items() if name not in hidden}
    if "function" in properties:
        properties["function"]["enum"] = list(functions)
        properties["function"]["description"] += "".join(f"\n{_summary(*each)}" for each in functions.items())
    required = [name for name, each in tool.parameters.items() if each.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _property(parameter: Parameter) -> Json:
    bounds: Json = {"enum": list(parameter.choices)} if parameter.choices else {}
    if parameter.type == "integer":
        bounds = {"minimum": 1, "maximum": parameter.most}
    elif parameter.type == "array":
        bounds = {"items": {"type": "string", **bounds}}
    return {"type": parameter.type, "description": parameter.description, **bounds}


def _summary(name: str, function: Any) -> str:
    """`receipt(order_id: int, copy: bool = ...): The docstring's first line.` Default values stay private."""
    if not inspect.isroutine(function):
        return name
    try:
        parameters = signature_of(function).parameters.values()
    except ValueError:  # Some built-in functions have none.
        return name
    named = [
        str(each.replace(default=each.empty)) + ("" if each.default is each.empty else " = ...")
        for each in parameters
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]
    purpose = (inspect.getdoc(function) or "").partition("\n")[0]
    return f"{name}({', '.join(named)})" + (f": {purpose}" if purpose else "")


def _anthropic(tool: Tool, schema: Json) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _function(tool: Tool, schema: Json) -> Json:
    # Strict mode allows neither an optional argument nor a free-form object.
    return {"name": tool.name, "description": tool.description, "parameters": schema, "strict": False}


def _mcp(tool: Tool, schema: Json) -> Json:
    hints = {
        "readOnlyHint": tool.read_only,
        "destructiveHint": not (tool.read_only or tool.only_adds),
        "idempotentHint": tool.idempotent or tool.read_only,
        "openWorldHint": False,
    }
    return {"name": tool.name, "description": tool.description, "inputSchema": schema, "annotations": hints}


_FORMATS: dict[str, Callable[[Tool, Json], Json]] = {
    "anthropic": _anthropic,
    "openai": lambda tool, schema: {"type": "function", "function": _function(tool, schema)},
    "openai-responses": lambda tool, schema: {"type": "function", **_function(tool, schema)},
    "mcp": _mcp,
}
