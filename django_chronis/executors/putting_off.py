"""What a job means by raising RetryLater."""

import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.utils.http import parse_http_date_safe

from django_chronis.conf import site_zone
from django_chronis.errors import InvalidScheduleError, RetryLater, shown
from django_chronis.executors.outcome import Outcome, failure
from django_chronis.statuses import RunStatus
from django_chronis.timing import parse_duration, parse_time


def put_off(request: RetryLater) -> Outcome:
    """An `after` that cannot be read is the job's failure."""
    try:
        if isinstance(after := _from_header(request.after), datetime):
            return Outcome(RunStatus.PENDING, not_before=parse_time(after, site_zone()))
        return Outcome(RunStatus.PENDING, wait=_seconds(after))
    except InvalidScheduleError as error:
        refusal = InvalidScheduleError(f"RetryLater cannot wait for {shown(request.after)}. {error}")
        return failure(refusal.with_traceback(request.__traceback__))


def _from_header(after: object) -> object:
    """The two forms of a Retry-After header: seconds, and an HTTP date."""
    if not isinstance(after, str):
        return after
    with suppress(ValueError):
        return float(after)
    stamp = parse_http_date_safe(after.strip())
    return after if stamp is None else datetime.fromtimestamp(stamp, UTC)


def _seconds(after: object) -> float:
    if isinstance(after, timedelta):
        after = after.total_seconds()
    if isinstance(after, int | float) and not isinstance(after, bool) and -math.inf < after < math.inf:
        after = timedelta(seconds=min(max(after, 0), 1e12))
    return 0 if after is None else parse_duration(after).total_seconds()
