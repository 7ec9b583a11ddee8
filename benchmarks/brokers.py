"""A measurement's own keys on a Redis server that others may be using."""

from benchmarks.order import Order


class Broker:
    def __init__(self, order: Order) -> None:
        import redis

        self._client = redis.Redis.from_url(order.redis_url, decode_responses=True, socket_timeout=30)
        self._pattern = f"{order.redis_prefix}*"

    def _keys(self, kind: str | None = None) -> list[str]:
        return list(self._client.scan_iter(self._pattern, count=1000, _type=kind))

    def unfinished(self) -> int:
        """Queued tasks are in lists. Those not yet acknowledged are in lists too, or for Celery in a hash."""
        return sum(map(self._client.llen, self._keys("list"))) + sum(map(self._client.hlen, self._keys("hash")))

    def close(self) -> None:
        for key in self._keys():
            self._client.delete(key)
        self._client.close()


def describe(url: str) -> str:
    import redis

    with redis.Redis.from_url(url, decode_responses=True, socket_timeout=30) as client:
        settings = client.config_get("appendonly", "save")
        durability = f"appendonly {settings['appendonly']}, {'with' if settings['save'] else 'no'} snapshots"
        return f"{client.info()['redis_version']} ({durability})"
