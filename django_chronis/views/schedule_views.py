"""Reading schedules and their runs, and operating on them."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import date, time
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse

from django_chronis import operations
from django_chronis.api.polling import scheduler
from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, concerning
from django_chronis.models import Schedule
from django_chronis.models.instances import M
from django_chronis.operations import Caller
from django_chronis.statuses import JobStatus
from django_chronis.storable import decoded
from django_chronis.timing import parse_duration
from django_chronis.views import inputs
from django_chronis.views.access import access
from django_chronis.views.endpoint import CHANGE, READ, endpoint

_PAGE = 50
_LONGEST_PAGE = 200
_PAGING = ("limit", "cursor")

Item = dict[str, Any]


@endpoint(READ)
def schedule_list(request: HttpRequest) -> JsonResponse:
    reach, given = access(request, "view"), inputs.query(request)
    filters = {name: value for name, value in given.items() if name not in _PAGING}
    rows = operations.query(reach.site, filters) & reach.schedules()
    return _page(request, rows, "id", lambda each: _schedule_item(reach.caller_for(each), each))


@endpoint(READ)
def schedule_detail(request: HttpRequest, job_id: str) -> JsonResponse:
    reach = access(request, "view")
    schedule = reach.find(job_id)
    return JsonResponse(_schedule_item(reach.caller_for(schedule), schedule))


@endpoint(READ)
def run_list(request: HttpRequest, job_id: str) -> JsonResponse:
    reach = access(request, "view")
    schedule = reach.find(job_id)
    caller = reach.caller_for(schedule)
    inputs.refuse_unknown(given := inputs.query(request), (*_PAGING, "status"))
    runs = operations.with_status(operations.runs_of(caller, schedule), given.get("status")).defer("traceback", "log")
    return _page(request, runs, "-sequence", lambda run: asdict(operations.run_info(caller, run, job_id)))


@endpoint(CHANGE)
def pause(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, given = _operating(request, job_id, "for", "until", "note")
    return _changed(caller, operations.pause(caller, job_id, **_end(given), remark=given.get("note"))[0])


@endpoint(CHANGE)
def resume(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    schedule, unchanged = operations.resume(caller, job_id)
    if unchanged:
        raise InvalidJobStateError(unchanged)
    return _changed(caller, schedule)


@endpoint(CHANGE)
def snooze(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, given = _operating(request, job_id, "for", "until")
    if not given:
        raise InvalidScheduleError("Say how long, with 'for' (a duration such as 10m) or 'until' (a time).")
    notes: list[str] = []
    schedule, unchanged = operations.snooze(replace(caller, warn=notes.append), job_id, **_end(given))
    return _changed(caller, schedule, unchanged or " ".join(notes))


@endpoint(CHANGE)
def unsnooze(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    notes: list[str] = []
    schedule, unchanged = operations.unsnooze(replace(caller, warn=notes.append), job_id)
    if unchanged:
        raise InvalidJobStateError(unchanged)
    return _changed(caller, schedule, " ".join(notes))


@endpoint(CHANGE)
def skip(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, given = _operating(request, job_id, "at", "until", "undo")
    if not inputs.flag("undo", given.pop("undo", False)):
        return _changed(caller, operations.skip(caller, job_id, **given).schedule)
    if "until" in given:
        raise InvalidScheduleError(
            "'undo' takes back whole skips, so it has no 'until'. Give 'at' a time inside one.", field="until"
        )
    schedule, unchanged = operations.unskip(caller, job_id, **given)
    if unchanged:
        raise InvalidJobStateError(unchanged)
    return _changed(caller, schedule)


@endpoint(CHANGE)
def run(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, given = _operating(request, job_id, "keep")
    return _changed(caller, operations.run_now(caller, job_id, keep=inputs.flag("keep", given.get("keep", False)))[0])


@endpoint(CHANGE)
def cancel(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    schedule, unchanged = operations.cancel(caller, job_id)
    if unchanged and schedule.ended_at and schedule.status != JobStatus.CANCELLED:
        raise InvalidJobStateError(unchanged)
    return _changed(caller, schedule)


@endpoint(CHANGE)
def stop(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    schedule, unchanged = operations.stop_job(caller, job_id)
    return _changed(caller, schedule, unchanged or "")


@endpoint(READ)
def step_list(request: HttpRequest, job_id: str) -> JsonResponse:
    reach = access(request, "view")
    caller = reach.caller_for(reach.find(job_id))
    steps = operations.timeline(caller, operations.find_run(caller, job_id)[1])
    return JsonResponse({"results": [vars(each) for each in steps]}, json_dumps_params={"default": _as_text})


@endpoint(CHANGE)
def send(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, given = _operating(request, job_id, "name", "payload", "key")
    schedule, unchanged = operations.send(caller, job_id, given.get("name"), given.get("payload"), key=given.get("key"))
    return _changed(caller, schedule, unchanged or "")


@endpoint(CHANGE)
def end_sleep(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    schedule, unchanged = operations.end_sleep(caller, job_id)
    if unchanged:
        raise InvalidJobStateError(unchanged)
    return _changed(caller, schedule)


@endpoint(CHANGE)
def retry(request: HttpRequest, job_id: str) -> JsonResponse:
    caller, _ = _operating(request, job_id)
    if (latest := operations.find_run(caller, job_id)[1]) is None:
        raise InvalidJobStateError(f"{job_id} has no run to run again.")
    return _changed(caller, operations.retry_run(caller, latest.id)[0])


def _as_text(value: object) -> str:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, date | time) else str(value)


def _operating(request: HttpRequest, job_id: str, *fields: str) -> tuple[Caller, dict[str, Any]]:
    reach = access(request, "operate")
    return reach.caller_for(reach.find(job_id)), inputs.body(request, fields)


def _end(given: dict[str, Any]) -> dict[str, Any]:
    if "for" in given and "until" in given:
        raise InvalidScheduleError("Both 'for' and 'until' were given. Choose one.")
    # Parsed here, since operations would take a bare number as seconds.
    with concerning("duration"):
        return {"until": given.get("until"), "duration": parse_duration(given["for"]) if "for" in given else None}


def _changed(caller: Caller, schedule: Schedule, note: str = "") -> JsonResponse:
    scheduler.gateway.changed(caller)
    return JsonResponse(_schedule_item(caller, schedule) | ({"note": note} if note else {}))


def _page(request: HttpRequest, rows: QuerySet[M], order: str, item: Callable[[M], Item]) -> JsonResponse:
    """Goes on from the last row seen, so that a late page costs what the first does and nothing is counted."""
    key, limit = order.removeprefix("-"), inputs.whole("limit", request.GET.get("limit") or str(_PAGE), _LONGEST_PAGE)
    if cursor := request.GET.get("cursor"):
        rows = rows.filter(**{f"{key}__{'gt' if key == order else 'lt'}": inputs.whole("cursor", cursor, 2**63 - 1)})
    found = list(rows.order_by(order)[: limit + 1])
    following = None
    if len(found) > limit:
        parameters = request.GET.copy()
        parameters["cursor"] = str(getattr(found[limit - 1], key))
        following = request.build_absolute_uri(f"?{parameters.urlencode()}")
    return JsonResponse({"results": [item(row) for row in found[:limit]], "next": following})


def _schedule_item(caller: Caller, schedule: Schedule) -> Item:
    info = operations.job_info(caller, schedule)
    item = vars(info) | {"skips": [vars(each) for each in info.skips]}
    if types := schedule.argument_types:  # As stored: Django's encoder cuts times to milliseconds, and refuses some.
        item |= {"args": decoded(schedule.args_json, []), "kwargs": decoded(schedule.kwargs_json, {})}
        item["argument_types"] = types
    return item
