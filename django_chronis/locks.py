"""Lock adapters. Row locks already keep runs apart; one of these is held around each run as well."""

import threading
import time
from contextlib import suppress
from copy import copy
from typing import Any, Protocol, runtime_checkable

from asgiref.sync import iscoroutinefunction

from django_chronis.errors import InvalidScheduleError, shown


@runtime_checkable
class LockAdapter(Protocol):
    def acquire(self, key: str, ttl_seconds: float) -> bool: ...

    def extend(self, key: str, ttl_seconds: float) -> bool | None: ...

    def release(self, key: str) -> object: ...


def refuse_coroutines(lock: object) -> None:
    """Raises InvalidScheduleError for a lock, or its class, with async methods."""
    for name in "acquire", "extend", "release":
        if iscoroutinefunction(getattr(lock, name, None)):
            raise InvalidScheduleError(
                f"{shown(lock)} cannot be a lock: its {name} is a coroutine function, which would never be awaited. "
                "Use plain methods, even for async jobs."
            )


def for_one_holder(lock: LockAdapter) -> LockAdapter:
    """The same locks, for a holder who can extend and release only those that it took. A site's own is as it was."""
    if isinstance(lock, InMemoryLock | RedisLock):
        lock = copy(lock)
        lock._held = {}
    return lock


class InMemoryLock:
    """Locks within one process."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._taken: dict[str, tuple[object, float]] = {}  # A token and an expiry.
        self._held: dict[str, object] = {}  # The tokens of this holder.

    def acquire(self, key: str, ttl_seconds: float) -> bool:
        """Take the lock if it is free or has expired. Never waits."""
        with self._guard:
            if self._token(key) is not None:
                return False
            self._held[key] = token = object()
            self._taken[key] = token, time.monotonic() + ttl_seconds
            return True

    def extend(self, key: str, ttl_seconds: float) -> bool:
        """Hold the lock for `ttl_seconds` from now. False if it has expired."""
        with self._guard:
            if (token := self._token(key)) is None or token is not self._held.get(key):
                return False
            self._taken[key] = token, time.monotonic() + ttl_seconds
            return True

    def release(self, key: str) -> bool:
        with self._guard:
            token = self._held.pop(key, None)
            if key not in self._taken or self._taken[key][0] is not token:
                return False
            del self._taken[key]
            return True

    def _token(self, key: str) -> object:
        token, expiry = self._taken.get(key, (None, 0.0))
        return token if expiry > time.monotonic() else None


class RedisLock:
    """Locks in Redis, through redis-py's own Lock. The Redis key is `prefix` plus the job id."""

    def __init__(self, client: Any, prefix: str = "chronis:lock:") -> None:
        if iscoroutinefunction(getattr(client, "execute_command", None)):
            raise InvalidScheduleError(
                "RedisLock was given an asyncio client, whose commands would never be awaited. "
                "Give it a redis.Redis, even for async jobs."
            )
        self._client, self._prefix = client, prefix
        self._held: dict[str, Any] = {}

    def acquire(self, key: str, ttl_seconds: float) -> bool:
        """Take the lock if it is free. Never waits."""
        # Not thread-local: one thread takes the lock and another extends it.
        lock = self._client.lock(self._prefix + key, timeout=ttl_seconds, thread_local=False)
        if not lock.acquire(blocking=False):
            return False
        self._held[key] = lock
        return True

    def extend(self, key: str, ttl_seconds: float) -> bool:
        """Hold the lock for `ttl_seconds` from now. False if it has expired."""
        from redis.exceptions import LockError

        with suppress(KeyError, LockError):
            return bool(self._held[key].extend(ttl_seconds, replace_ttl=True))
        return False

    def release(self, key: str) -> bool:
        from redis.exceptions import LockError

        with suppress(KeyError, LockError):
            self._held.pop(key).release()
            return True
        return False
