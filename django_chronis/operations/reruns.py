"""The later runs that stand in for a run that failed or did not run."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from django.db.models import Q

from django_chronis.db.storable import decoded
from django_chronis.models import Change, Run
from django_chronis.operations.caller import Caller
from django_chronis.statuses import SUCCESSES, UNFINISHED

_GOOD = (*UNFINISHED, *SUCCESSES)


def reruns(caller: Caller, runs: Collection[Run]) -> dict[str, str]:
    """By a run's id: the run that makes its slot good, or else the latest that it was run again as."""
    if not (runs := [run for run in runs if run.schedule_id]):
        return {}
    changes = caller.store.all(Change).filter(
        schedule_id__in={run.schedule_id for run in runs}, action__in=["retry_run", "backfill"]
    )
    found = sorted(changes.values_list("id", "schedule_id", "detail_json"))
    details, touched = (decoded(text, {}) for _, _, text in found), {schedule for _, schedule, _ in found}
    again = {each["of"]: each["run"] for each in details if "of" in each and "run" in each}
    return again | made_good(caller, [run for run in runs if run.schedule_id in touched])


def made_good(caller: Caller, runs: Collection[Run]) -> dict[str, str]:
    """By a run's id: a later run of its slot, or of the first of its slots, that has succeeded or is unfinished."""
    if not (bad := sorted((run for run in runs if run.status not in _GOOD), key=lambda run: -run.sequence)):
        return {}
    earliest = {run.schedule_id: run.sequence for run in bad}
    after = reduce(or_, (Q(schedule_id=key, sequence__gt=sequence) for key, sequence in earliest.items()))
    slots = {run.scheduled_for for run in bad}
    later = caller.store.runs.filter(after, manual=True, status__in=_GOOD, scheduled_for__in=slots)
    found = sorted(later.values_list("sequence", "id", "schedule_id", "scheduled_for"), reverse=True)
    return {  # The earliest is read last, and stays.
        run.id: key
        for sequence, key, schedule, slot in found
        for run in bad
        if (run.schedule_id, run.scheduled_for) == (schedule, slot) and run.sequence < sequence
    }
