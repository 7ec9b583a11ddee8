"""Prometheus metrics. They come from the database, so any web process gives the same answer for all workers."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Min, Sum
from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from django_chronis import operations
from django_chronis.conf import site_settings
from django_chronis.db.store import Store
from django_chronis.models import Tally
from django_chronis.schedules.declarations import RETIRED
from django_chronis.statuses import UNFINISHED, JobStatus, RunStatus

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
        yield from self._declared_jobs()

    def _declared_jobs(self) -> Iterator[Metric]:
        """Only these have a series each: the code bounds their number."""
        declared = self.store.schedules.filter(declaration__isnull=False).exclude(declaration=RETIRED)
        jobs = list(declared.order_by("job_id").values_list("id", "job_id", "last_success_at", "active_runs"))
        running = self.store.runs.unfinished_of([key for key, _, _, active in jobs if active]).running()
        started, now = dict(running.values_list("schedule_id").annotate(Min("started_at"))), self.store.now()
        succeeded = GaugeMetricFamily(
            "chronis_job_last_success_timestamp_seconds", "When it last succeeded, or 0.", labels=["job_id"]
        )
        age = GaugeMetricFamily(
            "chronis_job_running_seconds", "The age of its oldest running attempt, or 0.", labels=["job_id"]
        )
        for key, job_id, last_success, _ in jobs:
            succeeded.add_metric([job_id], last_success.timestamp() if last_success else 0)
            age.add_metric([job_id], max((now - started.get(key, now)).total_seconds(), 0))
        yield from (succeeded, age)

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
        split = GaugeMetricFamily(
            "chronis_queue_waiting", "The depth, by what they wait for.", labels=["queue", "cause"]
        )
        for queue in queues:
            for cause, count in queue.waiting_for.items():
                split.add_metric([queue.name, cause.value], count)
        yield split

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
