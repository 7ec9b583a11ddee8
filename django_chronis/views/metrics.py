"""Prometheus metrics. They come from the database, so any web process gives the same answer for all workers."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Sum
from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from django_chronis import operations
from django_chronis.conf import site_settings
from django_chronis.models import Tally
from django_chronis.statuses import UNFINISHED, JobStatus, RunStatus
from django_chronis.store.store import Store

COUNT_CAP = 10_000  # So that a scrape reads a bounded part of an index, however large the backlog.


def exposition(store: Store) -> HttpResponse:
    registry = CollectorRegistry()
    registry.register(_Scheduler(store))
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _Scheduler(Collector):
    store: Store

    def collect(self) -> Iterator[Metric]:
        yield from self._health()
        yield from self._outcomes()
        yield from self._counts()
        yield from self._queues()

    def _queues(self) -> Iterator[Metric]:
        now = self.store.now()
        queues = operations.queue_states(self.store, site_settings().queue_limits(), now)
        for name, text, values in (
            ("depth", "Jobs that are due and have not started.", [each.waiting for each in queues]),
            ("running", "Runs under way.", [each.running for each in queues]),
            (
                "oldest_wait_seconds",
                "How long the oldest has waited.",
                [(now - (each.oldest or now)).total_seconds() for each in queues],
            ),
            ("paused", "1 while the queue is paused.", [int(each.pause is not None) for each in queues]),
        ):
            gauge = GaugeMetricFamily(f"chronis_queue_{name}", text, labels=["queue"])
            for queue, value in zip(queues, values, strict=True):
                gauge.add_metric([queue.name], value)
            yield gauge

    def _health(self) -> Iterator[Metric]:
        health = operations.health(self.store)
        yield GaugeMetricFamily("chronis_healthy", "1 when the health check passes.", health.healthy)
        yield GaugeMetricFamily("chronis_workers", "Workers that are polling.", len(health.workers))
        waits = {(each.function, each.queue): (health.now - each.since).total_seconds() for each in health.waiting}
        longest = max(waits.values(), default=0)
        yield GaugeMetricFamily("chronis_oldest_due_seconds", "How long the oldest due job has waited.", longest)
        by_lane = GaugeMetricFamily(
            "chronis_overdue_seconds", "The same for each function that has a job due.", labels=["function", "queue"]
        )
        for labels, seconds in waits.items():
            by_lane.add_metric(labels, seconds)
        yield by_lane

    def _outcomes(self) -> Iterator[Metric]:
        sums = self.store.all(Tally).values_list("status").annotate(Sum("runs"), Sum("timed"), Sum("late_seconds"))
        # Every outcome from the start, or the first failure would not show as an increase.
        ended = {status.value: 0 for status in RunStatus if status not in UNFINISHED}
        ended |= {status: int(runs) for status, runs, _, _ in sums}
        counter = CounterMetricFamily("chronis_runs", "Runs that have ended.", labels=["status"])
        for status, runs in ended.items():
            counter.add_metric([status], runs)
        yield counter
        yield SummaryMetricFamily(
            "chronis_run_lateness_seconds",
            "The time from a slot to the start of its run.",
            count_value=sum(int(timed) for _, _, timed, _ in sums),
            sum_value=sum(late for _, _, _, late in sums),
        )

    def _counts(self) -> Iterator[Metric]:
        runs, schedules = self.store.runs, self.store.schedules
        for name, text, rows in (
            ("pending_runs", "Runs that wait to start", runs.filter(status=RunStatus.PENDING.value)),
            ("running_runs", "Runs under way", runs.filter(status=RunStatus.RUNNING.value)),
            ("broken_schedules", "Schedules that cannot be read", schedules.filter(status=JobStatus.BROKEN.value)),
        ):
            count = rows.values("status")[:COUNT_CAP].count()
            yield GaugeMetricFamily(f"chronis_{name}", f"{text}, counted up to {COUNT_CAP}.", count)
