"""Lock adapters. Row locks already keep runs apart; one of these is held around each run as well."""

import threading
import time
from contextlib import suppress
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class LockAdapter(Protocol):
    def acquire(self, key: str, ttl_seconds: float) -> bool: ...

    def extend(self, key: str, ttl_seconds: float) -> bool | None: ...

    def release(self, key: str) -> object: ...


class InMemoryLock:
    """Locks within one process."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._expiry: dict[str, float] = {}

    def acquire(self, key: str, ttl_seconds: float) -> bool:
        """Take the lock if it is free or has expired. Never waits."""
        return self._hold(key, ttl_seconds, held=False)

    def extend(self, key: str, ttl_seconds: float) -> bool:
        """Hold the lock for `ttl_seconds` from now. False if it has expired."""
        return self._hold(key, ttl_seconds, held=True)

    def release(self, key: str) -> bool:
        with self._guard:
            return self._expiry.pop(key, None) is not None

    def _hold(self, key: str, ttl_seconds: float, *, held: bool) -> bool:
        with self._guard:
            now = time.monotonic()
            if (self._expiry.get(key, now) > now) != held:
                return False
            self._expiry[key] = now + ttl_seconds
            return True


class RedisLock:
    """Locks in Redis, through redis-py's own Lock. The Redis key is `prefix` plus the job id."""

    def __init__(self, client: Any, prefix: str = "chronis:lock:") -> None:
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
