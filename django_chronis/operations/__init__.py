"""What people ask for. Every front door comes here, so validation and the audit trail exist once."""

from django_chronis.operations.define import create, preview, update
from django_chronis.operations.door import Door, Quota
from django_chronis.operations.explain import explain
from django_chronis.operations.health import Health, health
from django_chronis.operations.lifecycle import cancel, delete, pause, resume, snooze
from django_chronis.operations.manual import retry_run, run_now, stop_run
from django_chronis.operations.owners import pause_owner, resume_owner
from django_chronis.operations.reading import find, first, query, runs_of, visible

__all__ = [
    "Door",
    "Health",
    "Quota",
    "cancel",
    "create",
    "delete",
    "explain",
    "find",
    "first",
    "health",
    "pause",
    "pause_owner",
    "preview",
    "query",
    "resume",
    "resume_owner",
    "retry_run",
    "run_now",
    "runs_of",
    "snooze",
    "stop_run",
    "update",
    "visible",
]
