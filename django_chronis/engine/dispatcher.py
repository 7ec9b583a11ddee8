"""One turn of the engine: fire and claim what is due, then store what has landed. It starts no loop."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial, reduce

from django_chronis.conf import Settings
from django_chronis.engine.announcer import Announcer, Callbacks
from django_chronis.engine.claim import claim, lock_pending
from django_chronis.engine.finish import Landing, finish
from django_chronis.engine.fire import fire
from django_chronis.engine.lease import Lease
from django_chronis.engine.ledger import Ledger, transact
from django_chronis.engine.stations import Station, Tower
from django_chronis.engine.tallies import Tallies
from django_chronis.engine.wants import Heads, Want
from django_chronis.engine.watchdog import Watchdog
from django_chronis.executors.flight import Flight
from django_chronis.executors.outcome import NOT_BEGUN, Outcome
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.models.clock import elapsed
from django_chronis.models.offers import Offer
from django_chronis.models.store import Store
from django_chronis.statuses import RunStatus

BATCH = 500
_FULL_SECONDS = 1  # A station that has had no room for this long gets its due slots fired as pending runs.
_OTHERS_SECONDS = 0.25
_HEADS_SECONDS = 0.08
_GATHER_SECONDS = 0.05
_BURST = 10
_END_OF_TIME = datetime.fromisoformat("9000-01-01T00:00:00Z")


@dataclass(frozen=True)
class Plan:
    """All that sets one worker apart from another."""

    store: Store
    settings: Settings
    stations: Sequence[Station]
    callbacks: Callbacks = field(default_factory=Callbacks)
    declarations: Callable[[], dict[str, str]] = dict
    sync_declarations: Callable[[], object] = lambda: None
    present: datetime | None = None  # Stands for now in everything but the lease.


@dataclass(slots=True)
class Poll:
    worked: bool = False
    waiting: bool = False  # Something is due that could not be taken: no room, or locked by someone else.
    next_at: datetime | None = None


class Dispatcher:
    def __init__(self, plan: Plan, *, inline: bool) -> None:
        self.plan, self.store, self._inline = plan, plan.store, inline
        self.lease = Lease(plan.store, plan.settings, self.offer)
        self.announcer = Announcer(plan.callbacks, plan.settings.concurrency, inline=inline)
        self.tallies = Tallies(plan.store)
        self.watchdog = Watchdog(self.flights, self._lease_is_held)
        self.landings: deque[Landing] = deque()
        self.landed = threading.Event()
        self.wake = threading.Event()
        self._lull = threading.Event()
        self.claiming = True
        self._others: list[tuple[Offer, datetime]] = []
        self._others_read = float("-inf")
        self._last_heads: Heads = ()
        self._heads_read = float("-inf")
        self._bursting = self._needs_room = False
        self._offered: tuple[str, ...] | None = None
        for station in plan.stations:
            station.tower = Tower(plan.store, inline, self._lease_is_held, self._land)

    def offer(self) -> Offer:
        declared = Offer(declarations=self.plan.declarations())
        return reduce(lambda offer, station: station.add_to(offer), self.plan.stations, declared)

    def flights(self) -> list[Flight]:
        return [flight for station in self.plan.stations for flight in station.flights.copy()]

    def _lease_is_held(self) -> bool:
        return self._inline or self.lease.is_held()

    def poll(self, due_by: datetime | None = None) -> Poll:
        """Take at most one batch for each station."""
        now = self.plan.present or self.store.now()
        due_by = due_by or now
        heads = self._heads()
        since = self._polling_since(due_by)
        look_until = due_by + timedelta(seconds=self.plan.settings.poll_interval)
        poll = Poll()
        self._needs_room = False
        for station in self.plan.stations:
            wants = station.wants(heads, due_by, look_until if self.store.clock.manual is None else _END_OF_TIME)
            due = sorted((want for want in wants if want.at <= due_by), key=lambda want: (-want.priority, want.at))
            later = [want.at for want in wants if want.at > due_by]
            if any(self._take(station, want, due_by, since) for want in due):
                poll.worked = True
            elif due and (opens_at := station.opens_at()):
                later.append(opens_at)
                poll.waiting = True
            else:
                poll.waiting |= bool(due)
            poll.next_at = min(filter(None, [poll.next_at, *later]), default=None)
        if self._bursting and (poll.worked or poll.waiting) and not self._inline:
            self._lull.clear()
        else:
            self._lull.set()
        if self._lull.is_set() or sum(at <= due_by for _, _, at in heads) != 1:
            self._heads_read = float("-inf")
        return poll

    def _heads(self) -> Heads:
        """In a burst on one lane, the answer is the same batch after batch, so it is reused for a moment."""
        if elapsed() - self._heads_read > _HEADS_SECONDS:
            self._last_heads, self._heads_read = self.store.heads(), elapsed()
        return self._last_heads

    def _polling_since(self, due_by: datetime) -> datetime:
        registry = self.plan.callbacks.registry
        functions = tuple(registry.functions.by_name) if registry else ()
        # A function that is registered late was not being polled for.
        grew, self._offered = self._offered not in (None, functions), functions
        since = self.lease.polled(self.store.clock.estimate(), after_break=grew)
        return self.plan.present or min(since, due_by)

    def _take(self, station: Station, want: Want, due_by: datetime, since: datetime) -> bool:
        if not (self.claiming and self._lease_is_held()):
            return False
        self._needs_room = True
        # Results that cannot be stored are a reason to start nothing more.
        clogged = len(self.landings) > max(2 * station.capacity, BATCH)
        if not clogged and self._room(station):
            station.full_since = None
        else:
            station.full_since = station.full_since or elapsed()
            patient = not self._inline and elapsed() - station.full_since < _FULL_SECONDS
            if want.pending or clogged or patient or not station.keeps_backlog:
                return False

        def work(ledger: Ledger) -> tuple[list[Schedule], list[Flight]]:
            room = self._room(station)  # Asked again: quick jobs have ended while the transaction began.
            if want.pending:
                schedules = lock_pending(ledger, want, room, due_by)
            else:
                schedules = fire(ledger, want, room or BATCH, due_by, partial(self._watched, since))
            return schedules, claim(ledger, schedules, room, due_by, self.lease.id, station.stoppable)

        (schedules, flights), ledger = transact(self.store, work, now=self.plan.present)
        self._bursting = len(flights) >= _BURST
        self.launch(station, flights, ledger)
        return bool(flights or ledger.reports or (schedules and not want.pending))

    def _room(self, station: Station) -> int:
        return max(0, min(station.room(self.store.clock.estimate()), BATCH))

    def launch(self, station: Station, flights: list[Flight], ledger: Ledger) -> None:
        station.flights.update(flights)
        self.watchdog.watch(flights)
        self._report(ledger)
        if flights:
            station.launch(flights)

    def _watched(self, since: datetime, schedule: Schedule, by_anyone: bool) -> datetime:
        if not by_anyone or self.plan.present:
            return since
        if elapsed() - self._others_read > _OTHERS_SECONDS:
            now = self.store.now()
            workers = self.store.workers.live(now).exclude(id=self.lease.id)
            polling = [each for each in workers if each.is_polling(now)]
            self._others = [(each.offer, each.polling_since) for each in polling if each.polling_since]
            self._others_read = elapsed()
        return min([since, *(start for offer, start in self._others if start < since and offer.serves(schedule))])

    def _land(self, station: Station, flight: Flight, outcome: Outcome) -> None:
        if outcome.status == RunStatus.FAILED and flight.run.stoppable and not self._lease_is_held():
            self.watchdog.lapse()  # A child that its guard killed was lost, and did not crash.
        if flight.verdict is not None:
            outcome = flight.settled(outcome)
        at = self.plan.present or self.store.clock.estimate()
        self.landings.append(Landing(flight.run, outcome, at, flight.schedule))
        station.flights.discard(flight)
        if not self.landed.is_set():
            self.landed.set()
        if self._needs_room and not self.wake.is_set():
            self.wake.set()

    def gather(self) -> None:
        """In a burst, let landings pile up for a moment. Many small transactions would delay the runs to come."""
        if 0 < len(self.landings) < BATCH // 2 and self.claiming:
            self._lull.wait(_GATHER_SECONDS)

    def record(self) -> bool:
        """Store one batch of landings. They stay queued until that succeeds. False if some must wait."""
        batch = [self.landings[index] for index in range(min(len(self.landings), BATCH))]
        if not batch:
            return True
        leftovers, ledger = transact(self.store, lambda ledger: finish(ledger, batch), now=self.plan.present)
        self._report(ledger)
        self.landings.extend(leftovers.busy)
        for _ in batch:
            self.landings.popleft()
        for landing in leftovers.disowned:
            if landing.run.worker == self.lease.id:
                logger.warning("The result of %s is ignored: this worker no longer owns the run.", landing.run.id)
        if ledger.readied or self._needs_room or not self.claiming:
            self.wake.set()
        return not leftovers.busy

    def _report(self, ledger: Ledger) -> None:
        if ledger.reports:
            self.tallies.count((each.run for each in ledger.reports if each.run and each.run.finished_at), ledger.now)
            self.announcer.announce(ledger.reports)

    def give_back_strays(self) -> None:
        """Release runs that were claimed by a commit whose answer never arrived. Only the polling thread may."""
        known = {flight.run.id for flight in self.flights()} | {landing.run.id for landing in self.landings.copy()}
        claimed = self.store.load(self.store.runs.running().filter(worker=self.lease.id))
        self.queue([Landing(run, NOT_BEGUN, self.store.now()) for run in claimed if run.id not in known])

    def queue(self, landings: list[Landing]) -> None:
        if landings:
            self.landings.extend(landings)
            self.landed.set()

    def close(self) -> None:
        for station in self.plan.stations:
            station.close()
        self.announcer.close()
        self.watchdog.close()
