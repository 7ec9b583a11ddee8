"""What every view has in common: its methods, CSRF, and errors as JSON."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.db import Error, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from django_chronis.errors import InvalidJobStateError, JobNotFoundError, QuotaExceededError, SchedulerError

logger = logging.getLogger("django_chronis")

View = Callable[..., HttpResponse]

READ = ("GET", "HEAD")
CHANGE = ("POST",)

_REFUSALS: dict[type[Exception], tuple[int, str]] = {
    PermissionDenied: (403, "forbidden"),
    JobNotFoundError: (404, "not_found"),
    InvalidJobStateError: (409, "wrong_state"),
    QuotaExceededError: (409, "quota_exceeded"),
}
_SPELLINGS = {"duration": "for"}


def refusal(status: int, code: str, message: str, field: str | None = None) -> JsonResponse:
    about = {"field": _SPELLINGS.get(field, field)} if field else {}
    return JsonResponse({"error": {"code": code, "message": message, **about}}, status=status)


def endpoint(methods: tuple[str, ...]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **parts: Any) -> HttpResponse:
            if request.method not in methods:
                response = refusal(405, "method_not_allowed", f"Use {methods[0]} here.")
                response["Allow"] = ", ".join(methods)
                return response
            try:
                return view(request, **parts)
            except (SchedulerError, PermissionDenied, SuspiciousOperation) as error:
                status, code = _REFUSALS.get(type(error), (400, "invalid_arguments"))
                return refusal(status, code, str(error), getattr(error, "field", None))
            except Error as error:
                logger.error("The database failed during %s: %s", view.__name__, error)
                return refusal(503, "unavailable", "The database did not answer. Try again shortly.")

        # Each view checks rights itself, so that a program gets a 403 and not a login page.
        guarded: View = login_not_required(never_cache(csrf_protect(answer)))
        # A request's transaction would fail before the view when the database is down, and on SQLite would read
        # the session before taking the write lock. Each operation is a transaction of its own.
        for alias in settings.DATABASES:
            guarded = transaction.non_atomic_requests(alias)(guarded)
        return guarded

    return decorate
