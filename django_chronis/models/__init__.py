"""What is stored."""

from django_chronis.models.alert import Incident, Notice
from django_chronis.models.bulk_action import BulkAction, Failure
from django_chronis.models.change import Change
from django_chronis.models.dashboard import Dashboard, Function
from django_chronis.models.environment import Environment
from django_chronis.models.kinds import Job, Rule
from django_chronis.models.owner import Owner
from django_chronis.models.polling_span import PollingSpan
from django_chronis.models.queue import Queue, QueuePause
from django_chronis.models.run import Attempt, Run
from django_chronis.models.schedule import Schedule
from django_chronis.models.semaphore import BlockedRun, Semaphore
from django_chronis.models.submission import Submission
from django_chronis.models.tag import Tag
from django_chronis.models.tally import Tally
from django_chronis.models.worker import Worker
from django_chronis.models.workflow import ChildNote, Message, Step

__all__ = [
    "Attempt",
    "BlockedRun",
    "BulkAction",
    "Change",
    "ChildNote",
    "Dashboard",
    "Environment",
    "Failure",
    "Function",
    "Incident",
    "Job",
    "Message",
    "Notice",
    "Owner",
    "PollingSpan",
    "Queue",
    "QueuePause",
    "Rule",
    "Run",
    "Schedule",
    "Semaphore",
    "Step",
    "Submission",
    "Tag",
    "Tally",
    "Worker",
]
