from django_chronis.errors import SchedulerError


class DeliveryRefused(SchedulerError):
    """The receiver did not take the event. It may have said how long to wait, or not to come back."""

    def __init__(self, message: str, *, wait: float = 0, final: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.final = final
