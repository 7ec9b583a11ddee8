"""A form that adds something does so once, however often a browser sends it."""

import hashlib
import json
from collections.abc import Callable
from typing import TypeVar

from django.contrib import messages
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.translation import gettext as _

from django_chronis.admin.visit import Visit
from django_chronis.operations.submitting import forget_old_submissions, submit

T = TypeVar("T")


class Once:
    """Django masks the CSRF token anew for each page. So two posts that are equal in all come from one page."""

    def __init__(self, visit: Visit) -> None:
        request = visit.request
        self._visit, self._has_told = visit, False
        self._sent = None
        # A script may send the cookie's shorter, unmasked token, which is the same every time.
        if len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH:
            self._sent = json.dumps([request.path, sorted(request.POST.lists())])
            forget_old_submissions(visit.store)

    def do(self, work: Callable[[], T], *, row: object = "") -> T:
        """What `work` returned the first time. In a selection, each `row` has a transaction of its own."""
        if self._sent is None:
            return work()
        digest = hashlib.sha256(f"{self._sent}{row}".encode()).hexdigest()
        answer, is_repeat = submit(self._visit.store, digest, work)
        if is_repeat and not self._has_told:
            self._has_told = True
            messages.info(self._visit.request, _("That was sent twice, and done once."))
        return answer
