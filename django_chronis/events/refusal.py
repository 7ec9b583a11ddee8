from django_chronis.errors import SchedulerError


class DeliveryRefused(SchedulerError):
    """The receiver did not take the event. It may have said how long to wait, not to come back, or to slow down."""

    def __init__(self, message: str, *, wait: float = 0, final: bool = False, overloaded: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.final = final
        self.overloaded = overloaded
