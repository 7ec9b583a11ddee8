"""Reading a request's body and query string."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from django.http import HttpRequest, QueryDict

from django_chronis import values
from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, shown

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_LISTS = ("status", "kind")
_FLAGS = {"true": True, "on": True, "1": True, "false": False, "0": False}


def body(request: HttpRequest, known: Collection[str]) -> dict[str, Any]:
    """The fields of a JSON or form body, less those that are null or blank."""
    if request.GET:
        raise InvalidScheduleError("A POST takes no query string. Send its fields in the body, as JSON or a form.")
    sent = _single(request.POST) if request.content_type in _FORMS else _json(request.body)
    sent.pop("csrfmiddlewaretoken", None)
    given = {name: value for name, value in sent.items() if value is not None and value != ""}
    refuse_unknown(given, known)
    return given


def query(request: HttpRequest) -> dict[str, Any]:
    """The parameters that are not blank. `status` and `kind` may be repeated, or hold several with commas.

    `job_id` may only be repeated, since an id can have a comma in it.
    """
    given: dict[str, Any] = {name: value for name, value in _single(request.GET).items() if value}
    for name in _LISTS:
        if choices := [each.strip() for text in request.GET.getlist(name) for each in text.split(",") if each]:
            given[name] = choices
    if ids := [each for each in request.GET.getlist("job_id") if each]:
        given["job_id"] = ids
    return {name: _json_or_text(value) if name.startswith("metadata.") else value for name, value in given.items()}


def refuse_unknown(given: Mapping[str, Any], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            hint = suggestion(name, known) if known else "Nothing is needed here."
            raise InvalidScheduleError(f"Unknown field {shown(name)}. {hint}")


def whole(name: str, text: str, most: int) -> int:
    return values.whole(name, int(text) if text.isdecimal() and len(text) < 20 else text, 1, most)


def flag(name: str, value: object) -> bool:
    return values.flag(name, _FLAGS.get(value.lower(), value) if isinstance(value, str) else value)


def _single(fields: QueryDict) -> dict[str, Any]:
    for name, sent in fields.lists():
        if len(set(sent)) > 1 and name not in (*_LISTS, "job_id"):
            raise InvalidScheduleError(f"{shown(name)} is given more than once. Give one value.", field=name)
    return fields.dict()


def _json(data: bytes) -> dict[str, Any]:
    try:
        sent = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidScheduleError(f"The body is not JSON: {error!s:.200}. Send a JSON object or a form.") from None
    if not isinstance(sent, dict):
        raise values.refused("The body", sent, "a JSON object")
    return sent


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
