"""A worker's part in a gather: counting the children that have ended, giving others their turn, and stopping them."""

from collections import defaultdict
from dataclasses import dataclass

from django_chronis.models import ChildNote, Run, Step
from django_chronis.models.call import Definition
from django_chronis.models.workflow import StepStatus, run_of
from django_chronis.runs.lifecycle import stop
from django_chronis.runs.unit_of_work import UnitOfWork, lock_runs
from django_chronis.runs.waits import set_wake
from django_chronis.schedules import transitions
from django_chronis.statuses import Cause

_NOTES = 200
_CHILDREN = 1000


@dataclass
class Tended:
    has_worked: bool = False
    has_readied: bool = False
    has_stopped: bool = False
    has_more: bool = False  # As when somebody else holds a lock.


def tend_children(unit: UnitOfWork) -> Tended:
    """Act on some notes. It waits for no lock."""
    store, tended = unit.store, Tended()
    notes = list(store.locking(store.all(ChildNote).order_by("id"), skip_locked=True)[:_NOTES])
    done = _stop_some(unit, [each for each in notes if each.stop_from is not None], tended)
    counts = defaultdict(list)
    for note in (each for each in notes if each.stop_from is None):
        counts[note.step].append(note)
    parents = {run.id: (definition, run) for definition, run in lock_runs(unit, sorted(set(map(run_of, counts))))}
    steps = store.all(Step).filter(status=StepStatus.WAITING.value).in_bulk(counts)
    for key, own in counts.items():
        parent = parents.get(run_of(key))
        if key not in steps or (parent and _count(unit, steps[key], own, *parent, tended)):
            done += own
    if done:
        store.delete(store.all(ChildNote).filter(id__in=[each.id for each in done]))
    tended.has_worked |= bool(done)
    tended.has_more = len(done) < len(notes) or len(notes) == _NOTES
    return tended


def _count(
    unit: UnitOfWork, step: Step, notes: list[ChildNote], definition: Definition, parent: Run, tended: Tended
) -> bool:
    """False if it must be tried again."""
    unfinished = unit.store.runs.children_of(step.id).filter(finished_at=None)
    left, free = (step.children_left or 0) - sum(each.ended or 0 for each in notes), sum(each.freed for each in notes)
    is_recount = left <= 0 or any(each.ended is None for each in notes)
    if is_recount:
        left, step.held_from = unfinished.count(), 0
        free = (step.children_at_once or left) - unfinished.exclude(cause=Cause.TURN.value).count() if left else 0
    if free > 0 and step.held_from is not None and not (parent.cancelling or parent.finished_at):
        held = unfinished.filter(position__gte=step.held_from, cause=Cause.TURN.value)
        if (released := _release(unit, list(held.values_list("id", flat=True)[:free]))) is None:
            return False
        step.held_from = max((each.position or 0) + 1 for each in released) if released else None
        tended.has_readied |= bool(released)
    unit.store.all(Step).filter(id=step.id).update(children_left=left, held_from=step.held_from)
    set_wake(unit.store, parent, unit.now)
    transitions.settle(unit, definition, parent)
    tended.has_readied |= not left
    return True


def _release(unit: UnitOfWork, ids: list[str]) -> list[Run] | None:
    """All, or none if somebody holds one of them."""
    batches = (ids[start : start + _CHILDREN] for start in range(0, len(ids), _CHILDREN))
    locked = [each for batch in batches for each in lock_runs(unit, batch)]
    if len(locked) < len(ids) or any(run.finished_at for _, run in locked):
        return None
    for definition, run in locked:
        run.cause, run.due_at = None, max(run.scheduled_for, unit.now)
        transitions.settle(unit, definition, run)
    return [run for _, run in locked]


def _stop_some(unit: UnitOfWork, notes: list[ChildNote], tended: Tended) -> list[ChildNote]:
    """Returns the notes whose children have all been told to stop. A child that is a workflow passes that on."""
    done, room = [], _CHILDREN
    for note in notes:
        unfinished = unit.store.runs.children_of(note.step).filter(position__gte=note.stop_from or 0, finished_at=None)
        found = dict(unfinished.values_list("id", "position")[:room])
        for definition, run in (locked := lock_runs(unit, list(found))):
            if not (run.finished_at or run.cancelling or run.stop_requested):
                stop(unit, definition, run, f"Stopped with its parent, {run_of(note.step)}.")
                tended.has_worked = tended.has_stopped = True
        missed = [found[key] or 0 for key in found.keys() - {run.id for _, run in locked}]
        if missed or len(found) == room:
            following = min(missed) if missed else max(each or 0 for each in found.values()) + 1
            unit.store.all(ChildNote).filter(id=note.id).update(stop_from=following)
        else:
            done.append(note)
        if not (room := room - len(found)):
            break
    return done
