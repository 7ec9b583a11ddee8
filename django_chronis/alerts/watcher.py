"""The step that any worker takes every few seconds to raise alerts."""

import threading
from datetime import datetime
from functools import partial

from django.db.models import Min

from django_chronis.alert_settings import sends_alerts
from django_chronis.alerts import incidents, telling
from django_chronis.alerts.channels import store_alert
from django_chronis.alerts.heartbeat_url import HeartbeatUrl
from django_chronis.alerts.overdue import overdue_notices
from django_chronis.models import Notice
from django_chronis.monitoring.health import LONG_OVERDUE, waiting_jobs
from django_chronis.operations import Caller
from django_chronis.runs.unit_of_work import Transactions, UnitOfWork
from django_chronis.timing import TICK
from django_chronis.worker.config import AlertCheck


class Watcher:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._store = caller, caller.store
        self._settings = caller.settings.alerts
        url = self._settings.get("HEARTBEAT_URL")
        self._heartbeat = HeartbeatUrl(caller.store, url) if url else None
        self._worked = False  # Since the last check that did not gather.
        self._turn = threading.Lock()  # Else a worker's last check could skip a row that it has locked itself.

    def check(self, transactions: Transactions, due_by: datetime | None = None, *, gathers: bool = True) -> AlertCheck:
        if not sends_alerts(self._settings):
            return AlertCheck()
        store, now = self._store, self._store.now()
        with self._turn:
            times = [at + LONG_OVERDUE + TICK for lane, _, at in store.heads() if lane.queue]
            starts = store.runs.running().aggregate(first=Min("started_at"))  # A run that hangs may hold others up.
            times += [at + LONG_OVERDUE + TICK for at in starts.values() if at]
            overdue = overdue_notices(store, waiting_jobs(store, now), now) if times and min(times) <= now else {}
            worked = False
            if overdue or store.all(Notice).exists() or incidents.incidents(store).exists():
                worked, more = transactions.run(partial(self._raise, overdue, due_by, gathers))
                times += more
            if gathers:
                self._worked |= worked
            else:  # A worker that is about to exit must also deliver what its other thread has just stored.
                worked, self._worked = worked or self._worked, False
        return AlertCheck(worked, min((at for at in times if at > now), default=None))

    def beat(self) -> None:
        if self._heartbeat:
            with self._turn:
                self._heartbeat.fetch_if_due()

    def close(self) -> None:
        if self._heartbeat:
            self._heartbeat.wait()

    def _raise(
        self, overdue: dict[str, Notice], due_by: datetime | None, gathers: bool, unit: UnitOfWork
    ) -> tuple[bool, list[datetime]]:
        """Returns whether to check again at once, and the times at which there will be more to do."""
        store, now = self._store, unit.now
        if not incidents.lock_incidents(store):
            return False, []
        has_more = incidents.take_notices(store)
        if has_more and (not gathers or store.all(Notice).filter(at__lte=now - incidents.GATHER).exists()):
            return True, []  # They belong in the same alert.
        incidents.follow_overdue(store, overdue, now)
        if not has_more:  # A notice that is still unread may say that a schedule has failed again.
            incidents.follow_schedules(store, now)
        times = telling.due_times(store, gathers=gathers)
        due = [problem for problem, at in times.items() if at <= now]
        for problem in due:
            event = telling.take_alert(store, problem, self._settings.get("SITE_URL") or "", now)
            store_alert(unit, self._caller.settings, event, due_by or now)
        return has_more or bool(due), [*times.values(), *incidents.quiet_times(store, now)]
