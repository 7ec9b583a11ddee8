"""What the console calls stored words, in the reader's language."""

from django.utils.translation import gettext_lazy as _

STATUSES = {
    "scheduled": _("Scheduled"),
    "pending": _("Pending"),
    "running": _("Running"),
    "paused": _("Paused"),
    "completed": _("Completed"),
    "succeeded": _("Succeeded"),
    "emitted": _("Emitted"),
    "handed_off": _("Handed off"),
    "failed": _("Failed"),
    "timed_out": _("Timed out"),
    "lost": _("Lost"),
    "missed": _("Missed"),
    "skipped": _("Skipped"),
    "cancelled": _("Cancelled"),
    "broken": _("Broken"),
    "snoozed": _("Snoozed"),  # Stored as scheduled.
    # Of workers and owners.
    "polling": _("Polling"),
    "unhealthy": _("Unhealthy"),
    "silent": _("Silent"),
    "stopping": _("Stopping"),
    "stopped": _("Stopped"),
    "active": _("Active"),
}

# The colour of each status. The rest are grey.
TONES = {
    **dict.fromkeys(("completed", "succeeded", "emitted", "handed_off", "polling", "active"), "good"),
    **dict.fromkeys(("failed", "timed_out", "lost", "broken", "unhealthy", "silent"), "bad"),
    **dict.fromkeys(("paused", "snoozed", "missed", "stopping"), "warn"),
    **dict.fromkeys(("scheduled", "pending", "running"), "busy"),
}

CHANGES = {
    "create": _("Created"),
    "update": _("Edited"),
    "pause": _("Paused"),
    "resume": _("Resumed"),
    "snooze": _("Snoozed"),
    "unsnooze": _("Snooze undone"),
    "skip": _("Skipped"),
    "unskip": _("Skip undone"),
    "cancel": _("Cancelled"),
    "retire": _("Retired"),
    "holidays_end": _("Known holidays end"),
    "rearm": _("Armed again"),
    "run_now": _("Run now"),
    "retry_run": _("Run again"),
    "backfill": _("Backfilled"),
    "cancel_backfill": _("Backfill cancelled"),
    "stop": _("Stopped"),
    "send": _("Message sent"),
    "end_sleep": _("Sleep ended"),
    "stop_run": _("Run stopped"),
    "pause_queue": _("Paused with its queue"),
    "resume_queue": _("Resumed with its queue"),
    "pause_owner": _("Owner paused"),
    "resume_owner": _("Owner resumed"),
}

# The fields of the operations, as the forms call them. An option has its own label.
FIELDS = {
    "job_id": _("Id"),
    "args": _("Arguments"),
    "kwargs": _("Keyword arguments"),
    "argument_types": _("Types of the arguments"),
    "trigger_type": _("Timing"),
    "trigger_args": _("Timing"),
    "cron": _("Cron expression"),
    "rrule": _("Rule"),
    "when": _("At"),
    "at": _("At"),
    "window": _("Between"),
    "count": _("Times a day"),
    "business_day": _("Business day"),
    "workdays": _("Workdays"),
    "timezone": _("Time zone"),
    "start_at": _("Not before"),
    "end_at": _("Not after"),
    "max_runs": _("Most runs"),
    "exclude": _("Exclusions"),
    "if_excluded": _("If excluded"),
    "next_slot": _("Next fire"),
}

IF_EXCLUDED = {
    "skip": _("Leave the fire out"),
    "before": _("Move it to the nearest day before"),
    "after": _("Move it to the next day or hour left"),
}
