"""When workers were up. A slot that came then is never missed, whatever became of the worker afterwards."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from django_chronis.db.store import Store
from django_chronis.models import PollingSpan, Schedule
from django_chronis.models.capabilities import Capabilities

_BATCH = 1000


class Covered(NamedTuple):
    """From `since` until just before `until`, a worker that serves the schedule was polling."""

    since: datetime
    until: datetime


class Coverage:
    """The time `since` which the one who asks has been looking, and the spans that the store has from before."""

    def __init__(self, since: datetime, store: Store | None = None) -> None:
        self.since, self._store = since, store

    def from_slot(self, schedule: Schedule, slot: datetime) -> list[Covered]:
        """Those that end after the slot and begin before `since`, in order, and joined where they touch."""
        joined: list[Covered] = []
        if slot < self.since:
            served = (span for offer, spans in self._by_offer if offer.serves(schedule) for span in spans)
            for span in sorted(each for each in served if each.until > slot):
                if joined and span.since <= joined[-1].until:
                    joined[-1] = Covered(joined[-1].since, max(joined[-1].until, span.until))
                else:
                    joined.append(span)
        return joined

    @cached_property
    def _by_offer(self) -> list[tuple[Capabilities, list[Covered]]]:
        alike = defaultdict(list)
        for span in self._store.all(PollingSpan).filter(since__lt=self.since) if self._store else ():
            alike[span.offer_json].append(span)
        return [(each[0].capabilities, [Covered(span.since, span.until) for span in each]) for each in alike.values()]


def prune_spans(store: Store, before: datetime) -> None:
    """Delete those that ended before then, unless a slot that their worker served has been waiting ever since."""
    heads = [head for head in store.survey(before).heads if not head.pending and head.at < before]
    spent = [
        span.id
        for span in store.all(PollingSpan).filter(until__lt=before)
        if not any(head.at < span.until and span.capabilities.may_serve(head.lane) for head in heads)
    ]
    for start in range(0, len(spent), _BATCH):
        store.atomically(partial(store.delete, store.all(PollingSpan).filter(id__in=spent[start : start + _BATCH])))
