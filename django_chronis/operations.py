"""What people ask for. Every front door comes here, so validation and the audit trail exist once."""

from django_chronis.models.schedule import job_infos
from django_chronis.monitoring.explanation import explain, why_waiting
from django_chronis.monitoring.function_states import function_states
from django_chronis.monitoring.health import Health, health
from django_chronis.monitoring.queue_states import lines, queue_states
from django_chronis.owners.erasure import delete_owner, owner_note
from django_chronis.owners.owner_pause import pause_owner, resume_owner
from django_chronis.owners.redaction import job_info, reason_for, run_info
from django_chronis.runs.caller import Caller, Quota
from django_chronis.runs.caller_metadata import stamped
from django_chronis.runs.failure_groups import failure_groups
from django_chronis.runs.task_insertion import Request
from django_chronis.runs.unique_keys import checked_unique
from django_chronis.schedules.backfill import Backfill, backfill, cancel_backfill, plan_backfill, unfinished_backfill
from django_chronis.schedules.bulk_actions import CANCEL, RETRY, RunFilter, act_on_matching, count_matching
from django_chronis.schedules.bulk_creation import create_many
from django_chronis.schedules.cancellation import cancel, delete
from django_chronis.schedules.creation import create
from django_chronis.schedules.definition import preview
from django_chronis.schedules.edit_transaction import Result
from django_chronis.schedules.enqueueing import Enqueued, enqueue, enqueue_many
from django_chronis.schedules.manual_runs import retry_run, run_now, stop_job, stop_run
from django_chronis.schedules.pause import pause, resume
from django_chronis.schedules.queries import (
    find,
    find_task,
    first,
    query,
    query_with_tasks,
    runs_of,
    visible,
    with_status,
)
from django_chronis.schedules.queue_pause import pause_queue, resume_queue
from django_chronis.schedules.skip import skip, unskip
from django_chronis.schedules.snooze import brought_forward_from, find_snooze, snooze, unsnooze
from django_chronis.schedules.update import update
from django_chronis.workflows.messages import end_sleep, find_run, send
from django_chronis.workflows.timeline import timeline

__all__ = [
    "CANCEL",
    "RETRY",
    "Backfill",
    "Caller",
    "Enqueued",
    "Health",
    "Quota",
    "Request",
    "Result",
    "RunFilter",
    "act_on_matching",
    "backfill",
    "brought_forward_from",
    "cancel",
    "cancel_backfill",
    "checked_unique",
    "count_matching",
    "create",
    "create_many",
    "delete",
    "delete_owner",
    "end_sleep",
    "enqueue",
    "enqueue_many",
    "explain",
    "failure_groups",
    "find",
    "find_run",
    "find_snooze",
    "find_task",
    "first",
    "function_states",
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
    "send",
    "skip",
    "snooze",
    "stamped",
    "stop_job",
    "stop_run",
    "timeline",
    "unfinished_backfill",
    "unskip",
    "unsnooze",
    "update",
    "visible",
    "why_waiting",
    "with_status",
]
