"""The values that Celery's JSON marks with a type. They are read here, since Celery may be uninstalled by now."""

from typing import Any

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.models.arguments import with_types


def typed_value(found: dict[str, Any]) -> Any:
    """An `object_hook` for `json.loads`. Raises InvalidScheduleError."""
    if found.keys() != {"__type__", "__value__"}:
        return found
    name, value = found["__type__"], found["__value__"]
    try:
        return with_types(value.get("hex") if name == "uuid" and isinstance(value, dict) else value, str(name))
    except ValueError:
        raise InvalidScheduleError(
            f"Its argument {shown(found)} is of a type that a job cannot have, or is damaged. Make it plain JSON."
        ) from None
