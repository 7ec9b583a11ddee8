"""Sent by the worker that handles a run, each with `run` (a RunInfo) and `job` (a JobInfo)."""

from django.dispatch import Signal

run_started = Signal()
run_succeeded = Signal()
run_failed = Signal()
run_missed = Signal()
run_skipped = Signal()
run_slow = Signal()
event_emitted = Signal()
