"""What people ask for. Every front door comes here, so validation and the audit trail exist once."""

from django_chronis.models.job_infos import job_infos
from django_chronis.operations.backfill_plan import Backfill, plan_backfill
from django_chronis.operations.backfilling import backfill, cancel_backfill, unfinished_backfill
from django_chronis.operations.caller import Caller, Quota
from django_chronis.operations.cancelling import cancel, delete
from django_chronis.operations.creating import create
from django_chronis.operations.creating_many import create_many
from django_chronis.operations.editing import Result
from django_chronis.operations.enqueuing import Request, enqueue, enqueue_many
from django_chronis.operations.erasing.admin_log import owner_note
from django_chronis.operations.erasing.owner import delete_owner
from django_chronis.operations.explain import explain, why_waiting
from django_chronis.operations.health import Health, health
from django_chronis.operations.owners import pause_owner, resume_owner
from django_chronis.operations.pausing import pause, resume
from django_chronis.operations.queries import (
    find,
    find_task,
    first,
    query,
    query_with_tasks,
    runs_of,
    visible,
    with_status,
)
from django_chronis.operations.queue_states import lines, queue_states
from django_chronis.operations.queues import pause_queue, resume_queue
from django_chronis.operations.redaction import job_info, reason_for, run_info
from django_chronis.operations.runs import retry_run, run_now, stop_run
from django_chronis.operations.skipping import skip, unskip
from django_chronis.operations.snooze_history import find_snooze
from django_chronis.operations.snoozing import brought_forward_from, snooze, unsnooze
from django_chronis.operations.spec.draft import preview
from django_chronis.operations.updating import update

__all__ = [
    "Backfill",
    "Caller",
    "Health",
    "Quota",
    "Request",
    "Result",
    "backfill",
    "brought_forward_from",
    "cancel",
    "cancel_backfill",
    "create",
    "create_many",
    "delete",
    "delete_owner",
    "enqueue",
    "enqueue_many",
    "explain",
    "find",
    "find_snooze",
    "find_task",
    "first",
    "health",
    "job_info",
    "job_infos",
    "lines",
    "owner_note",
    "pause",
    "pause_owner",
    "pause_queue",
    "plan_backfill",
    "preview",
    "query",
    "query_with_tasks",
    "queue_states",
    "reason_for",
    "resume",
    "resume_owner",
    "resume_queue",
    "retry_run",
    "run_info",
    "run_now",
    "runs_of",
    "skip",
    "snooze",
    "stop_run",
    "unfinished_backfill",
    "unskip",
    "unsnooze",
    "update",
    "visible",
    "why_waiting",
    "with_status",
]
