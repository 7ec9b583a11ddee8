"""What must hold before a schedule of an owner is armed: the quota, the key, the owner's pause."""

from datetime import datetime, timedelta

from django_chronis import values
from django_chronis.errors import InvalidScheduleError, QuotaExceededError
from django_chronis.models import Change, Owner, Schedule
from django_chronis.runs.caller import Caller, Quota
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.paused_slots import clear_pause
from django_chronis.schedules.queries import runs_of, visible
from django_chronis.statuses import RunStatus
from django_chronis.storable import OWNER_BYTES
from django_chronis.timing import Trigger, describe_duration, format_utc

REARM = "rearm"
_TEXT = ("name", "key", "args_json", "kwargs_json", "payload_json", "metadata_json", "trigger_args_json")


def lock_owner(unit: UnitOfWork, name: str) -> Owner:
    store = unit.store
    owners = store.all(Owner)
    # An upsert takes the row's lock whether or not it exists yet.
    target = ["name"] if store.connection.features.supports_update_conflicts_with_target else None
    row = Owner(name=name, locked_at=unit.now)
    owners.bulk_create([row], update_conflicts=True, update_fields=["locked_at"], unique_fields=target)
    return owners.get(name=name)


def keyed(caller: Caller, owner: str | None, key: object) -> Schedule | None:
    if owner is None:
        raise InvalidScheduleError(
            "A key is unique to an owner, and this schedule has none. Use job_id instead.", field="key"
        )
    found = list(visible(caller).live().filter(owner=owner, key=values.label("key", key))[:1])
    return found[0] if found else None


def admit_new(unit: UnitOfWork, caller: Caller, schedule: Schedule) -> Schedule | None:
    """Returns the live schedule with the same key, if one has appeared meanwhile."""
    if schedule.owner is None:
        return None
    paused = caller.store.all(Owner).filter(name=schedule.owner, paused_at__isnull=False)
    # Plain creates take no lock, or two transactions that each create for many owners could deadlock.
    # One that slips past a pause_owner under way is held when it comes due.
    if caller.owner is None and caller.quota is None and schedule.key is None and not paused.exists():
        return None
    owner = lock_owner(unit, schedule.owner)
    if schedule.key is not None and _key_is_taken(caller, schedule):
        if same := keyed(caller, schedule.owner, schedule.key):
            return same
        raise InvalidScheduleError(f"The key {schedule.key!r} is in use. Choose another.", field="key")
    check_size(caller, schedule)
    _check(unit, caller, owner, schedule)
    schedule.held = owner.paused_at is not None
    return None


def admit_again(unit: UnitOfWork, caller: Caller, schedule: Schedule) -> None:
    """For a schedule that had ended. The pause that it ended with lapses, if this caller could lift it."""
    if schedule.declaration is None and (caller.owner is None or schedule.paused_by_owner):
        clear_pause(schedule)
    if schedule.owner is None:
        return
    owner = lock_owner(unit, schedule.owner)
    _check(unit, caller, owner, schedule)
    if schedule.key is not None and _key_is_taken(caller, schedule):
        schedule.key = None  # It has passed to a newer schedule.
    schedule.held = owner.paused_at is not None


def admit_move(unit: UnitOfWork, caller: Caller, before: Schedule, schedule: Schedule) -> bool:
    """For a live schedule that was edited. True if it had no slot left and has one now, which counts as a create.

    Without this, an agent that a fire wakes could snooze that same schedule by a second, for ever.
    """
    slot = schedule.next_slot
    if caller.quota is None or caller.owner is None or slot is None:
        return False
    if before.next_slot is None:
        check_frequency(caller, schedule.stored_trigger(), unit.now)
        _check_creates(unit, caller, caller.owner, caller.quota)
        return True
    repeats = not (before.is_one_shot and schedule.is_one_shot)
    if caller.quota.min_interval and repeats and slot != before.next_slot:
        _check_gaps(
            caller, schedule, slot, timedelta(seconds=caller.quota.min_interval), sooner=slot < before.next_slot
        )
    return False


def _check_gaps(caller: Caller, schedule: Schedule, slot: datetime, least: timedelta, *, sooner: bool) -> None:
    """A slot that was moved must keep its distance from the fires on both sides of it."""
    rule = f"Fires must be at least {describe_duration(least.total_seconds())} apart"
    fired = runs_of(caller, schedule).exclude(status=RunStatus.SKIPPED.value).filter(manual=False)
    last = fired.values_list("scheduled_for", flat=True).first() if sooner else None
    if last and slot - last < least:
        raise QuotaExceededError(
            f"{rule}, and the last was at {format_utc(last)}. Make the next one later than {format_utc(last + least)}."
        )
    trigger = schedule.trigger()
    # An interval counts on from the moved slot, but the later slots of other timings stay where they are.
    following = (
        schedule.within_bounds(trigger.next_after(slot)) if trigger.continued_from(slot + least) == trigger else None
    )
    if following and following - slot < least:
        raise QuotaExceededError(f"{rule}, and it fires at {format_utc(following)} anyway. Snooze it until then.")


def check_frequency(caller: Caller, trigger: Trigger, now: datetime) -> None:
    least = caller.quota and caller.quota.min_interval
    if least and (gap := trigger.shortest_gap(now)) is not None and gap < least:
        raise QuotaExceededError(
            f"This would fire {describe_duration(gap)} apart. Make it at least {describe_duration(least)}."
        )


def check_size(caller: Caller, schedule: Schedule, before: Schedule | None = None) -> None:
    """Only growth is refused, so a larger schedule that the site made can still be paused, snoozed or skipped."""
    most = caller.quota.max_bytes if caller.quota else OWNER_BYTES
    if caller.owner is None or most is None or (size := _bytes(schedule, "windows_json")) <= most:
        return
    if before is not None and _bytes(schedule) <= _bytes(before):
        had_room = _bytes(before, "windows_json") <= most
        if not (had_room and len(schedule.skips) > len(before.skips)):
            return
    raise QuotaExceededError(
        f"This schedule would hold {size:,} bytes, and the limit is {most:,}. "
        "Shorten it, or store the data elsewhere and pass its id."
    )


def _bytes(schedule: Schedule, *more: str) -> int:
    return sum(len((getattr(schedule, name) or "").encode()) for name in (*_TEXT, *more))


def _key_is_taken(caller: Caller, schedule: Schedule) -> bool:
    return caller.store.schedules.live().filter(owner=schedule.owner, key=schedule.key).exists()


def _check(unit: UnitOfWork, caller: Caller, owner: Owner, schedule: Schedule) -> None:
    if caller.quota is not None and owner.max_active != caller.quota.max_active:
        caller.store.all(Owner).filter(name=owner.name).update(max_active=caller.quota.max_active)
    quota = caller.quota or Quota(max_active=owner.max_active if caller.owner is not None else None)
    check_frequency(caller, schedule.stored_trigger(), unit.now)
    owned = caller.store.schedules.filter(owner=owner.name)
    if quota.max_active is not None and owned.live()[: quota.max_active].count() >= quota.max_active:
        raise QuotaExceededError(
            f"The limit of {quota.max_active} active schedules is reached; paused ones count. Cancel one first."
        )
    _check_creates(unit, caller, owner.name, quota)


def _check_creates(unit: UnitOfWork, caller: Caller, owner: str, quota: Quota) -> None:
    if (most := quota.max_creates_per_hour) is not None:
        since = unit.now - timedelta(hours=1)
        armed = caller.store.all(Change).filter(schedule__owner=owner, action__in=["create", REARM], at__gt=since)
        if armed[:most].count() >= most:
            raise QuotaExceededError(
                f"The limit of {most} new schedules an hour is reached. Wait, or use one recurring schedule."
            )
