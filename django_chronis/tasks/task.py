"""A task that also takes the options of a job."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from django_chronis.api.types import Id
from django_chronis.conf import suggestion
from django_chronis.errors import shown
from django_chronis.options import TASK_OPTIONS
from django_chronis.registry.django_tasks import InvalidTask, Task

if TYPE_CHECKING:
    _Task = Task[..., Any]
else:
    _Task = Task

_DJANGO_OPTIONS = ("priority", "queue_name", "run_after", "backend")


@dataclass(frozen=True, slots=True, kw_only=True)
class ChronisTask(_Task):
    """What `@task` makes on this backend. An option that is None comes from the backend's OPTIONS."""

    retry: int | None = None
    retry_delay: float | timedelta | str | None = None
    timeout: float | timedelta | str | None = None
    slow_after: float | timedelta | str | None = None
    isolate: bool | None = None
    lock: str | None = None
    on_lost: str | None = None
    on_success: Callable[..., Any] | str | None = None
    on_failure: Callable[..., Any] | str | None = None
    owner: Id | None = None

    def prepare(self, /, *args: Any, **kwargs: Any) -> "PreparedTask":
        """An item for `enqueue_many`. Nothing is checked or stored yet."""
        return PreparedTask(self, args, kwargs)

    def using(self, **options: Any) -> Self:
        """A copy with other options, Django's or a job's. Raises InvalidTask for an unknown one."""
        known = (*_DJANGO_OPTIONS, *(each.spelling for each in TASK_OPTIONS), "owner")
        for name in options.keys() - known:
            raise InvalidTask(f"Unknown option {shown(name)}. {suggestion(name, known)}")
        return replace(self, **{name: value for name, value in options.items() if value is not None})


class PreparedTask(NamedTuple):
    """A task with its arguments, which is not stored yet."""

    task: ChronisTask
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
