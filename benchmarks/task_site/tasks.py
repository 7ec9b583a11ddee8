from django.tasks import task

from benchmarks.calls import named_job
from benchmarks.order import FUNCTIONS

TASKS = {name: task(named_job(name, __name__)) for name in FUNCTIONS}
globals().update(TASKS)  # A worker finds a task by its path.
