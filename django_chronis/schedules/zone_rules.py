"""Keeping a stored slot at its wall time when its zone's rules change, as after an update of tzdata."""

from datetime import datetime
from functools import partial

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.runs.unit_of_work import ENGINE, Transactions, UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.integrity import set_aside, trigger_or_broken
from django_chronis.timing import TICK, SearchTooLongError, corrected_slot, parse_zone

_BATCH = 200


def correct_slot(unit: UnitOfWork, schedule: Schedule) -> bool:
    """For a locked schedule whose row is sound. True if its next slot has moved, or it had to be set aside."""
    slot, written = schedule.next_slot, schedule.local_slot
    if not (slot and written and _has_other_rules(schedule.timezone, written)):
        return False
    local, trigger = datetime.fromisoformat(written), schedule.stored_trigger()
    if local != slot:  # The slot has been moved since, by something that did not note its wall time.
        schedule.local_slot = None
        return False
    try:
        corrected = corrected_slot(trigger, slot, int((local.utcoffset() or TICK).total_seconds()))
    except SearchTooLongError as error:
        set_aside(unit, schedule, error)
        return True
    if corrected == slot:
        schedule.local_slot = transitions.local_slot(trigger, slot)
        return False
    transitions.set_next_slot(schedule, corrected, trigger)
    note = f"The rules of {schedule.timezone} have changed."
    unit.record_change(schedule, "update", ENGINE, changed={"next_slot": [slot, corrected]}, note=note)
    return True


def correct_stored_slots(transactions: Transactions) -> None:
    """Put right every slot that was stored under other rules than this process has."""
    stored = transactions.store.schedules.filter(local_slot__isnull=False, next_slot__isnull=False)
    pairs = stored.values_list("timezone", "local_slot").distinct()
    zones = {zone for zone, written in pairs if written and _has_other_rules(zone, written)}
    found = stored.filter(timezone__in=zones).values_list("id", "timezone", "local_slot")
    ids = [key for key, zone, written in found if written and _has_other_rules(zone, written)]
    for start in range(0, len(ids), _BATCH):
        transactions.run(partial(_correct, ids[start : start + _BATCH]))


def _correct(ids: list[int], unit: UnitOfWork) -> None:
    # One that is locked is corrected when it comes due.
    for schedule in unit.lock(unit.store.schedules.filter(id__in=ids), skip_locked=True):
        if not schedule.is_set_aside and trigger_or_broken(unit, schedule):
            correct_slot(unit, schedule)
        transitions.reconcile(unit, schedule)


def _has_other_rules(zone: str, written: str) -> bool:
    try:
        local = datetime.fromisoformat(written)
        return (local - TICK).astimezone(parse_zone(zone)).utcoffset() != local.utcoffset()
    except (InvalidScheduleError, ValueError, OverflowError):
        return False
