"""Events for a consumer that asked for them."""

from django_chronis.events.stdout import Sink
from django_chronis.logs import logger
from django_chronis.models.routes import Route


class EventStream:
    """Gives the events on `route` to `sink`, at most `limit` in all. Once the sink fails it takes no more."""

    def __init__(self, route: Route, sink: Sink, limit: int | None = None) -> None:
        self.route, self._sink = route, sink
        self.left = limit
        self.error: Exception | None = None

    @property
    def is_spent(self) -> bool:
        return self.error is not None or self.left == 0

    def reserve(self, count: int) -> None:
        if self.left is not None:
            self.left -= count

    def write(self, event: str) -> bool:
        """False if the event was not taken."""
        if self.error is None:
            try:
                self._sink(event)
            except Exception as error:
                self.error = error
                logger.error("Events can no longer be written (%s). They will wait for another consumer.", error)
        return self.error is None
