"""Beginning an attempt at a django.tasks task that this worker calls itself."""

from typing import Any

from django_chronis.executors.calls import Call
from django_chronis.executors.execution import Execution
from django_chronis.infos import CurrentRun


class TaskCalls:
    def __init__(self, task: Any) -> None:
        # Late: a site with no tasks need not have django.tasks.
        from django_chronis.executors.task_calls import task_function
        from django_chronis.state import task_signals

        self._task, self._function, self._signals = task, task_function(task), task_signals

    def may_block(self, execution: Execution) -> bool:
        """Whether `begin` must be kept out of the event loop."""
        return self._signals.starting_may_block(execution.schedule, execution.run)

    def begin(self, execution: Execution, args: list[Any], kwargs: dict[str, Any], run: CurrentRun) -> Call:
        """Sends task_started, and returns the call to make."""
        state = self._signals.send_started(self._task, execution.schedule, execution.run)
        return Call(self._function, [state, *args] if self._task.takes_context else args, kwargs, run, is_task=True)
