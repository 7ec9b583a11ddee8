from django.conf import settings
from django.db import models


class Order(models.Model):
    """Only its workflow, in jobs.py, changes the status."""

    class Status(models.TextChoices):
        PLACED = "placed", "Placed"
        WAITING = "waiting", "Paid, and waiting for approval"
        SHIPPED = "shipped", "Approved and shipped"
        REFUSED = "refused", "Refused and refunded"
        EXPIRED = "expired", "Not approved in time, and refunded"
        CANCELLED = "cancelled", "Cancelled and refunded"

    customer = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    item = models.CharField(max_length=100)
    page = models.UUIDField(help_text="Of the form that placed it, so that a second click places no second order.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PLACED)
    decided_by = models.CharField(max_length=150, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["customer", "page", "item"], name="orders_order_once")]

    def __str__(self):
        return f"Order {self.pk}: {self.item}"

    @property
    def job_id(self):
        return f"order-{self.pk}"

    @property
    def is_undecided(self):
        return self.status in (self.Status.PLACED, self.Status.WAITING)
