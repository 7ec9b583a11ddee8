"""The outcomes of attempts that their worker could not see through."""

from dataclasses import replace

from django_chronis.errors import SchedulerError
from django_chronis.executors.outcome import Outcome, failure
from django_chronis.statuses import RunStatus


class WorkerLost(SchedulerError):
    pass


def lost(why: str, *, crashed: bool = True) -> Outcome:
    """A worker that stops on request has not `crashed`, so the run cannot have been the cause."""
    return replace(failure(WorkerLost(why), RunStatus.LOST), crashed=crashed)


LEASE_LAPSED = lost("The worker could not renew its lease, and stopped the job.")
