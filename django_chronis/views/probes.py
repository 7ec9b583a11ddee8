"""The views that machines poll: health and metrics."""

import logging
from importlib.util import find_spec

from django.core.exceptions import PermissionDenied
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare

from django_chronis import operations
from django_chronis.api.polling import scheduler
from django_chronis.conf import site_settings
from django_chronis.views.access import permitted_kinds
from django_chronis.views.endpoint import READ, endpoint, refusal

logger = logging.getLogger("django_chronis")


@endpoint(READ)
def health(request: HttpRequest) -> JsonResponse:
    try:
        found, may_see = operations.health(scheduler.gateway.caller().store), _may_see(request)
    except Error as error:
        logger.error("The database failed during the health check: %s", error)
        return JsonResponse({"healthy": False}, status=503)
    slow = [{"job_id": each.job_id, "run_id": each.run_id} for each in found.slow_runs]
    news = {"slow_runs": slow, "paused_queues": [each.queue for each in found.paused_queues]}
    body = {"healthy": found.healthy, **{name: listed for name, listed in news.items() if listed and may_see}}
    return JsonResponse(body, status=200 if found.healthy else 503)


@endpoint(READ)
def metrics(request: HttpRequest) -> HttpResponse:
    if not _may_see(request):
        raise PermissionDenied("You need the metrics token, or the permission django_chronis.view_job or view_rule.")
    if find_spec("prometheus_client") is None:
        return refusal(501, "not_installed", "Metrics need an extra. Run: pip install 'django-chronis[metrics]'")

    from django_chronis.views.metrics import exposition

    return exposition(scheduler.gateway.caller().store)


def _may_see(request: HttpRequest) -> bool:
    """Ids and the names of queues can hold a customer's address."""
    return _has_token(request) or bool(permitted_kinds(request, "view"))


def _has_token(request: HttpRequest) -> bool:
    # A token that is read from a file often ends in a newline, which no header can carry.
    token = (site_settings().metrics_token or "").strip()
    scheme, _, sent = request.headers.get("Authorization", "").partition(" ")
    return bool(token) and scheme.lower() == "bearer" and constant_time_compare(sent.strip(), token)
