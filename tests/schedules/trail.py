"""Short ways to read what is stored, for literal expectations."""

import json

from django_chronis.models import Change, Run, Schedule, Tag


def changes(job):
    """Oldest first."""
    return list(Change.objects.filter(schedule__job_id=job.job_id).order_by("id"))


def actions(job):
    return [change.action for change in changes(job)]


def last_detail(job):
    return json.loads(changes(job)[-1].detail_json)


def everything():
    """All columns but the stamp, which the engine draws anew at every edit, even an empty one."""
    tables = [model.objects.order_by("pk").values() for model in (Schedule, Run, Change, Tag)]
    return [[row | {"stamp": None} for row in rows] for rows in tables]
