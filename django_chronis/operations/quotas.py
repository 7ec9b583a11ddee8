"""What must hold before a schedule of an owner is armed: the quota, the key, the owner's pause."""

from datetime import datetime, timedelta

from django_chronis.engine.holds import clear_pause
from django_chronis.engine.ledger import Ledger
from django_chronis.errors import InvalidScheduleError, QuotaExceededError
from django_chronis.models import Change, Owner, Schedule
from django_chronis.operations import values
from django_chronis.operations.door import Door, Quota
from django_chronis.operations.reading import runs_of, visible
from django_chronis.statuses import RunStatus
from django_chronis.timing import Cron, Trigger, describe_duration, format_utc

REARM = "rearm"


def lock_owner(ledger: Ledger, name: str) -> Owner:
    store = ledger.store
    owners = store.all(Owner)
    # An upsert takes the row's lock whether or not it exists yet.
    target = ["name"] if store.connection.features.supports_update_conflicts_with_target else None
    row = Owner(name=name, locked_at=ledger.now)
    owners.bulk_create([row], update_conflicts=True, update_fields=["locked_at"], unique_fields=target)
    return store.load(owners.filter(name=name))[0]


def keyed(door: Door, owner: str | None, key: object) -> Schedule | None:
    if owner is None:
        raise InvalidScheduleError("A key is unique to an owner, and this schedule has none. Use job_id instead.")
    found = door.store.load(visible(door).live().filter(owner=owner, key=values.label("key", key))[:1])
    return found[0] if found else None


def admit_new(ledger: Ledger, door: Door, schedule: Schedule) -> Schedule | None:
    """Returns the live schedule with the same key, if one has appeared meanwhile."""
    if schedule.owner is None:
        return None
    paused = door.store.all(Owner).filter(name=schedule.owner, paused_at__isnull=False)
    # Plain creates take no lock, or two transactions that each create for many owners could deadlock.
    # One that slips past a pause_owner under way is held when it comes due.
    if door.owner is None and door.quota is None and schedule.key is None and not paused.exists():
        return None
    owner = lock_owner(ledger, schedule.owner)
    if schedule.key is not None and _key_is_taken(door, schedule):
        if same := keyed(door, schedule.owner, schedule.key):
            return same
        raise InvalidScheduleError(f"The key {schedule.key!r} is in use. Choose another.")
    _check(ledger, door, owner, schedule)
    schedule.held = owner.paused_at is not None
    return None


def admit_again(ledger: Ledger, door: Door, schedule: Schedule) -> None:
    """For a schedule that had ended. The pause that it ended with lapses, if this door could lift it."""
    if schedule.declaration is None and (door.owner is None or schedule.paused_by_owner):
        clear_pause(schedule)
    if schedule.owner is None:
        return
    owner = lock_owner(ledger, schedule.owner)
    _check(ledger, door, owner, schedule)
    if schedule.key is not None and _key_is_taken(door, schedule):
        schedule.key = None  # It has passed to a newer schedule.
    schedule.held = owner.paused_at is not None


def admit_move(ledger: Ledger, door: Door, before: Schedule, schedule: Schedule) -> bool:
    """For a live schedule that was edited. True if it had no slot left and has one now, which counts as a create.

    Without this, an agent that a fire wakes could snooze that same schedule by a second, for ever.
    """
    slot = schedule.next_slot
    if door.quota is None or door.owner is None or slot is None:
        return False
    if before.next_slot is None:
        check_frequency(door, schedule.stored_trigger(), ledger.now)
        _check_creates(ledger, door, door.owner, door.quota)
        return True
    repeats = not (before.is_one_shot and schedule.is_one_shot)
    if door.quota.min_interval and repeats and slot != before.next_slot:
        _check_gaps(door, schedule, slot, timedelta(seconds=door.quota.min_interval), sooner=slot < before.next_slot)
    return False


def _check_gaps(door: Door, schedule: Schedule, slot: datetime, least: timedelta, *, sooner: bool) -> None:
    """A slot that was moved must keep its distance from the fires on both sides of it."""
    rule = f"Fires must be at least {describe_duration(least.total_seconds())} apart"
    fired = runs_of(door, schedule).exclude(status=RunStatus.SKIPPED.value).filter(manual=False)
    last = fired.values_list("scheduled_for", flat=True).first() if sooner else None
    if last and slot - last < least:
        raise QuotaExceededError(
            f"{rule}, and the last was at {format_utc(last)}. Make the next one later than {format_utc(last + least)}."
        )
    trigger = schedule.trigger()
    # An interval counts on from the moved slot, but a cron's later slots stay where they are.
    following = schedule.within_bounds(trigger.next_after(slot)) if isinstance(trigger, Cron) else None
    if following and following - slot < least:
        raise QuotaExceededError(f"{rule}, and it fires at {format_utc(following)} anyway. Snooze it until then.")


def check_frequency(door: Door, trigger: Trigger, now: datetime) -> None:
    least = door.quota and door.quota.min_interval
    if least and (gap := trigger.shortest_gap(now)) is not None and gap < least:
        raise QuotaExceededError(
            f"This would fire {describe_duration(gap)} apart. Make it at least {describe_duration(least)}."
        )


def _key_is_taken(door: Door, schedule: Schedule) -> bool:
    return door.store.schedules.live().filter(owner=schedule.owner, key=schedule.key).exists()


def _check(ledger: Ledger, door: Door, owner: Owner, schedule: Schedule) -> None:
    if door.quota is not None and owner.max_active != door.quota.max_active:
        door.store.all(Owner).filter(name=owner.name).update(max_active=door.quota.max_active)
    quota = door.quota or Quota(max_active=owner.max_active if door.owner is not None else None)
    check_frequency(door, schedule.stored_trigger(), ledger.now)
    owned = door.store.schedules.filter(owner=owner.name)
    if quota.max_active is not None and owned.live()[: quota.max_active].count() >= quota.max_active:
        raise QuotaExceededError(
            f"The limit of {quota.max_active} active schedules is reached; paused ones count. Cancel one first."
        )
    _check_creates(ledger, door, owner.name, quota)


def _check_creates(ledger: Ledger, door: Door, owner: str, quota: Quota) -> None:
    if (most := quota.max_creates_per_hour) is not None:
        since = ledger.now - timedelta(hours=1)
        armed = door.store.all(Change).filter(schedule__owner=owner, action__in=["create", REARM], at__gt=since)
        if armed[:most].count() >= most:
            raise QuotaExceededError(
                f"The limit of {most} new schedules an hour is reached. Wait, or use one recurring schedule."
            )
