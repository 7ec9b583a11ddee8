"""Beginning an attempt at a django.tasks task that this worker calls itself."""

from typing import Any

from django_chronis.executors.execution import Execution


class TaskCalls:
    def __init__(self, task: Any) -> None:
        # Late: a site with no tasks need not have django.tasks.
        from django_chronis.executors.task_calls import task_function
        from django_chronis.state import task_results, task_signals

        self._task, self.function, self._signals = task, task_function(task), task_signals
        self._state_of = task_results.state_of_run

    def may_block(self, execution: Execution) -> bool:
        """Whether `begin` must be kept out of the event loop."""
        return self._signals.starting_may_block(execution.definition, execution.run)

    def begin(self, execution: Execution, args: list[Any]) -> list[Any]:
        """Sends task_started, and returns the positional arguments for `function`."""
        self._signals.send_started(self._task, execution.definition, execution.run)
        if self._task.takes_context:
            return [self._state_of(execution.definition, execution.run, self._task.backend), *args]
        return args
