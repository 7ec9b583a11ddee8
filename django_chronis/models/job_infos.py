"""The JobInfos of many schedules at once."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from django_chronis.db.rows import column_names
from django_chronis.db.storable import decoded
from django_chronis.infos import JobInfo
from django_chronis.models.schedule import Schedule

_OWN = ("id", "job_id", "name", "owner", "args_json", "kwargs_json", "argument_types_json", "metadata_json")


def job_infos(jobs: Iterable[Schedule]) -> Iterator[JobInfo]:
    """Each job's `info()`. That costs as much as storing the job, so one like the job before it copies the most."""
    shared_columns = itemgetter(*column_names(Schedule, without=_OWN))
    before: tuple[object, JobInfo] | None = None
    for job in jobs:
        shared = shared_columns(job.__dict__)
        if before is None or before[0] != shared:
            before = shared, job.info()
            yield before[1]
            continue
        like, info = before[1], object.__new__(JobInfo)
        args, kwargs = job.arguments()
        vars(info).update(
            vars(like),
            job_id=job.job_id,
            name=job.name,
            owner=job.owner,
            args=args,
            kwargs=kwargs,
            metadata=decoded(job.metadata_json, {}),
            # These are equal, but a caller could change them in place.
            trigger_args=decoded(job.trigger_args_json, {}),
            exclude=list(like.exclude),
            skips=list(like.skips),
        )
        yield info
