"""How a worker learns that a run in its hands was erased, when the row that would ask it to stop is gone.

A missing row does not say so: a deleted job's run goes on, and so does the run that does the erasing. So the erasure
leaves a digest, which names neither the run nor its owner, among those of the admin's forms. They are forgotten alike.
"""

import hashlib
from collections.abc import Iterable
from datetime import datetime

from django_chronis.db.store import Store
from django_chronis.execution.current_run import active_run
from django_chronis.models.run import Run, RunQuerySet
from django_chronis.models.submission import Submission


def ask_to_stop(store: Store, runs: RunQuerySet, now: datetime) -> None:
    """Those of them that are under way. Call it in the transaction that deletes them."""
    own = active_run.get()
    running = runs.running().exclude(id__in=[own.run_id] if own else []).only("created_at")
    notes = [Submission(digest=_digest(run), at=now) for run in running]
    store.all(Submission).bulk_create(notes, ignore_conflicts=True)


def erased_among(store: Store, runs: Iterable[Run]) -> set[str]:
    """Their ids."""
    ids = {_digest(run): run.id for run in runs}
    return {ids[digest] for digest in store.all(Submission).filter(digest__in=ids).values_list("digest", flat=True)}


def _digest(run: Run) -> str:
    """With its time, since a later task may be given the same id."""
    return hashlib.sha256(f"erased {run.id} {run.created_at.timestamp()}".encode()).hexdigest()
