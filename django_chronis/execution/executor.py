"""Where user code runs: beside the worker in production, or in the caller's own thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from django_chronis.db.store import Store
from django_chronis.execution.invocation import as_request
from django_chronis.execution.savepoints import under_savepoints
from django_chronis.execution.threads import ThreadPool

_LOOKUP_IDLE_SECONDS = 10

T = TypeVar("T")
T_contra = TypeVar("T_contra", contravariant=True)


class Place(Enum):
    THREAD = "thread"
    EVENT_LOOP = "event loop"
    CHILD = "child process"


class Pool(Protocol[T_contra]):
    unfinished: int

    def submit(self, items: Sequence[T_contra]) -> None: ...

    def close(self) -> None: ...


class Executor(Protocol):
    def capacity(self, concurrency: int) -> int:
        """How many runs can be under way at once."""

    def pool(self, name: str, size: int, work: Callable[[T], object]) -> Pool[T]: ...

    def place(self, wanted: Place) -> Place: ...

    def isolated(self, work: Callable[..., T], *args: Any) -> T:
        """Call user code so that what it does to its connections reaches nothing else."""

    def lookup(self, store: Store, query: Callable[[], T]) -> Callable[[], T]:
        """A function that gives the query's result, and that a job may call anywhere, even in the event loop."""


class ThreadedExecutor:
    def capacity(self, concurrency: int) -> int:
        return concurrency

    def pool(self, name: str, size: int, work: Callable[[T], object]) -> Pool[T]:
        return ThreadPool(name, size, work)

    def place(self, wanted: Place) -> Place:
        return wanted

    def isolated(self, work: Callable[..., T], *args: Any) -> T:
        return as_request(work, *args)

    def lookup(self, store: Store, query: Callable[[], T]) -> Callable[[], T]:
        return partial(_in_new_thread, store, query)


def _in_new_thread(store: Store, query: Callable[[], T]) -> T:
    with ThreadPoolExecutor(1, "chronis-lookup") as thread:
        thread.submit(store.adopt_thread, _LOOKUP_IDLE_SECONDS)
        result = thread.submit(query)
        thread.submit(store.disconnect)
    return result.result()


class InlineExecutor:
    """One run at a time, in the caller's thread and transaction."""

    def capacity(self, concurrency: int) -> int:
        return 1

    def pool(self, name: str, size: int, work: Callable[[T], object]) -> Pool[T]:
        return _InlinePool(work)

    def place(self, wanted: Place) -> Place:
        return Place.THREAD

    def isolated(self, work: Callable[..., T], *args: Any) -> T:
        return under_savepoints(work, *args)

    def lookup(self, store: Store, query: Callable[[], T]) -> Callable[[], T]:
        result = query()  # Now, since no other thread sees the caller's transaction.
        return lambda: result


class _InlinePool(Generic[T]):
    unfinished = 0

    def __init__(self, work: Callable[[T], object]) -> None:
        self._work = work

    def submit(self, items: Sequence[T]) -> None:
        for item in items:
            self._work(item)

    def close(self) -> None:
        """It holds nothing."""
