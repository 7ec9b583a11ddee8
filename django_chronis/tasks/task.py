"""A task that also takes the options of a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from django_chronis.api.types import Exceptions, Id
from django_chronis.conf import suggestion
from django_chronis.errors import shown
from django_chronis.options import TASK_OPTIONS
from django_chronis.registry.django_tasks import InvalidTask, Task

if TYPE_CHECKING:
    _Task = Task[..., Any]
else:
    _Task = Task

CALL_DETAILS = ("owner", "metadata", "unique", "debounce", "max_wait")
"""What may differ from call to call, and is no option of a job."""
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
    retry_on: Exceptions | None = field(default=None, hash=False)
    retry_max_delay: float | timedelta | str | None = None
    retry_jitter: bool | None = None
    kill_after: float | timedelta | str | None = None
    expires: float | timedelta | datetime | str | None = None
    owner: Id | None = None
    metadata: dict[str, Any] | None = field(default=None, hash=False)
    unique: Id | None = None
    debounce: float | timedelta | str | None = None
    max_wait: float | timedelta | str | None = None
    job_id: Id | None = None
    old_names: Sequence[str] = field(default=(), hash=False)
    run_in: timedelta | None = None  # What `using` keeps a timedelta for `run_after` as. It counts from `enqueue`.

    def prepare(self, /, *args: Any, **kwargs: Any) -> "PreparedTask":
        """An item for `enqueue_many`. Nothing is checked or stored yet."""
        return PreparedTask(self, args, kwargs)

    def using(self, **options: Any) -> Self:
        """A copy with other options, Django's or a job's. Raises InvalidTask for an unknown one."""
        known = (*_DJANGO_OPTIONS, *(each.spelling for each in TASK_OPTIONS), *CALL_DETAILS, "job_id")
        for name in options.keys() - known:
            raise InvalidTask(f"Unknown option {shown(name)}. {suggestion(name, known)}")
        given = {name: value for name, value in options.items() if value is not None}
        if (after := given.get("run_after")) is not None:
            if not isinstance(after, datetime | timedelta):
                raise InvalidTask(f"run_after is {shown(after)}. Make it an aware datetime or a timedelta.")
            given |= {"run_after": None, "run_in": after} if isinstance(after, timedelta) else {"run_in": None}
        return replace(self, **given)


class PreparedTask(NamedTuple):
    """A task with its arguments, which is not stored yet."""

    task: ChronisTask
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
