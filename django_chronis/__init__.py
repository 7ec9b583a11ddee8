"""Durable time for Django sites and AI agents. Importing this touches no settings, models or database."""

from django_chronis.agents.tools import AgentTools
from django_chronis.api.polling import PollingScheduler, scheduler
from django_chronis.api.storage import DatabaseStorage, InMemoryStorage
from django_chronis.errors import (
    FunctionNotRegisteredError,
    GiveUp,
    InvalidJobStateError,
    InvalidScheduleError,
    JobAlreadyExistsError,
    JobNotFoundError,
    JobTimeoutError,
    QuotaExceededError,
    Retry,
    RetryLater,
    SchedulerError,
    SchedulerWarning,
)
from django_chronis.execution.current_run import CurrentRun, current_run
from django_chronis.infos import Explanation, JobInfo, Progress, RunInfo, Skip, StepInfo
from django_chronis.locks import InMemoryLock, RedisLock
from django_chronis.statuses import JobStatus, RunStatus

__all__ = [
    "AgentTools",
    "CurrentRun",
    "DatabaseStorage",
    "Explanation",
    "FunctionNotRegisteredError",
    "GiveUp",
    "InMemoryLock",
    "InMemoryStorage",
    "InvalidJobStateError",
    "InvalidScheduleError",
    "JobAlreadyExistsError",
    "JobInfo",
    "JobNotFoundError",
    "JobStatus",
    "JobTimeoutError",
    "PollingScheduler",
    "Progress",
    "QuotaExceededError",
    "RedisLock",
    "Retry",
    "RetryLater",
    "RunInfo",
    "RunStatus",
    "SchedulerError",
    "SchedulerWarning",
    "Skip",
    "StepInfo",
    "current_run",
    "scheduler",
]
