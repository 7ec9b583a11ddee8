"""Workflows: plain functions that survive deploys, wait for days and fan out. Importing this loads no models."""

from django_chronis.errors import Cancelled, ChildFailed, WorkflowError
from django_chronis.workflows.step_decorator import step
from django_chronis.workflows.wait_functions import Received, agather, areceive, asleep, gather, receive, sleep

__all__ = [
    "Cancelled",
    "ChildFailed",
    "Received",
    "WorkflowError",
    "agather",
    "areceive",
    "asleep",
    "gather",
    "receive",
    "sleep",
    "step",
]
