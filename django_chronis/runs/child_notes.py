"""What the end of a run means for the workflow that gathers it, and for its own children. Only notes are written."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django_chronis.db.store import Store
from django_chronis.models import ChildNote, Run, Step
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.statuses import SUCCESSES


def open_gathers(store: Store, run_ids: Collection[str]) -> list[str]:
    if not run_ids:  # As in nearly every transaction, which should not pay for building a query.
        return []
    steps = store.all(Step).filter(run_id__in=run_ids, kind=StepKind.GATHER.value, status=StepStatus.WAITING.value)
    return list(steps.values_list("id", flat=True))


def notes_of_endings(store: Store, ended: list[Run]) -> list[dict[str, Any]]:
    """The values of ChildNote rows. The children of a run that has ended badly are stopped."""
    children = [run for run in ended if run.parent]
    freed = Counter(run.parent for run in children if run.due_at)
    counts = [
        {"step": step, "ended": count, "freed": freed[step]}
        for step, count in Counter(run.parent for run in children).items()
    ]
    broken_off = [run.id for run in ended if run.status not in SUCCESSES and run.has_begun and not run.event_json]
    return [*counts, *({"step": step, "stop_from": 0} for step in open_gathers(store, broken_off))]


def note_deletion(store: Store, doomed: list[tuple[str, str | None]]) -> None:
    """Before unfinished runs are deleted. Each is given as its id and its parent."""
    recounts = [ChildNote(step=parent) for parent in {parent for _, parent in doomed} if parent]
    stops = [ChildNote(step=step, stop_from=0) for step in open_gathers(store, [key for key, _ in doomed])]
    store.all(ChildNote).bulk_create(recounts + stops)
