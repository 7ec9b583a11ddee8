"""The outcomes of attempts that their worker could not see through."""

from django_chronis.errors import SchedulerError
from django_chronis.executors.outcome import Outcome, failure
from django_chronis.statuses import RunStatus


class WorkerLost(SchedulerError):
    pass


def lost(why: str) -> Outcome:
    return failure(WorkerLost(why), RunStatus.LOST)


LEASE_LAPSED = lost("The worker could not renew its lease, and stopped the job.")
