"""The JobInfos of many schedules at once."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from django_chronis.db.rows import column_names
from django_chronis.infos import JobInfo
from django_chronis.models.schedule import Schedule

_OWN = ("id", "job_id", "name", "owner", "args_json", "kwargs_json", "argument_types_json", "metadata_json")
_TIMING = ("trigger_args_json", "trigger_spec", "next_slot", "local_slot", "due_at")


def job_infos(jobs: Iterable[Schedule]) -> Iterator[JobInfo]:
    """Each job's `info()`. That costs as much as storing the job, so one like the job before it copies the most."""
    shared, timing = itemgetter(*column_names(Schedule, without=_OWN + _TIMING)), itemgetter(*_TIMING)
    before: tuple[object, object, JobInfo] | None = None
    for job in jobs:
        row = vars(job)
        if before is None or before[0] != shared(row):
            before = shared(row), timing(row), job.info()
            yield before[2]
            continue
        fields = vars(before[2]) | job.own_info()
        if before[1] != timing(row):
            fields |= job.timing_info()
        info = object.__new__(JobInfo)
        object.__setattr__(info, "__dict__", fields)
        yield info
