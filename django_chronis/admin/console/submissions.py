"""A form that adds something does so once, however often a browser sends it."""

import hashlib
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.translation import gettext as _

from django_chronis.admin.console.visit import Visit
from django_chronis.db.store import Store
from django_chronis.models.submission import Submission

T = TypeVar("T")
_NEVER_OLD = datetime(9000, 1, 1, tzinfo=UTC)
KEPT = timedelta(days=1)


def submit(store: Store, digest: str, work: Callable[[], T]) -> tuple[T, bool]:
    """What `work` returns, which must be JSON, and whether it had been done before under this digest.

    The digest is stored in the transaction of the work. So a second request waits for the first, and a refusal, which
    stores nothing, leaves the form free to be sent again.
    """
    submissions = store.all(Submission)

    def attempt() -> tuple[T, bool]:
        try:
            with transaction.atomic(store.alias):
                submissions.create(digest=digest, at=store.now())
        except IntegrityError:
            # A locking read, since a plain one may see the table as it was before the first request committed.
            return json.loads(store.locking(submissions).get(digest=digest).answer_json or ""), True
        answer = work()
        submissions.filter(digest=digest).update(answer_json=json.dumps(answer))
        return answer, False

    return store.atomically(attempt)


def forget_old_submissions(store: Store) -> None:
    old = store.all(Submission).filter(at__lt=store.now() - KEPT)
    if old.exists():
        store.atomically(partial(store.delete, old))


def remember(store: Store, key: str) -> None:
    """Notes for good that something was done, so that it is known after whatever it made is gone."""
    store.all(Submission).bulk_create([Submission(digest=_lasting(key), at=_NEVER_OLD)], ignore_conflicts=True)


def is_remembered(store: Store, key: str) -> bool:
    return store.all(Submission).filter(digest=_lasting(key)).exists()


def _lasting(key: str) -> str:
    return hashlib.sha256(f"lasting {key}".encode()).hexdigest()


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
