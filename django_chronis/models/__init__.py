"""What is stored."""

from django_chronis.models.change import Change
from django_chronis.models.dashboard import Dashboard
from django_chronis.models.owner import Owner
from django_chronis.models.run import Attempt, Run
from django_chronis.models.schedule import Job, Rule, Schedule
from django_chronis.models.tag import Tag
from django_chronis.models.tally import Tally
from django_chronis.models.worker import Worker

__all__ = ["Attempt", "Change", "Dashboard", "Job", "Owner", "Rule", "Run", "Schedule", "Tag", "Tally", "Worker"]
