import json
from functools import lru_cache

from django.db import models

from django_chronis.models.capabilities import Capabilities
from django_chronis.models.schema import ExactField, InstantField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH


class PollingSpan(models.Model):
    """A time in which one worker polled without a break. It outlives the worker, for the slots that it left waiting."""

    id = models.BigAutoField(primary_key=True)
    worker = ExactField(max_length=LABEL_LENGTH)
    offer_json = UnicodeTextField()
    since = InstantField()
    until = InstantField()  # While it lasts, this is when the worker will next write it.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["worker", "since"], name="chronis_span_once")]

    @property
    def capabilities(self) -> Capabilities:
        return _capabilities(self.offer_json)


@lru_cache(maxsize=32)  # A worker that cron starts each minute leaves many spans, all alike.
def _capabilities(text: str) -> Capabilities:
    return Capabilities.from_dict(json.loads(text))
