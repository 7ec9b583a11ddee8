from django.db import models

from django_chronis.models.schema import ExactField, InstantField, SparseIndex
from django_chronis.storable import LABEL_LENGTH


class Owner(models.Model):
    """The row that is locked while an owner's quota or keys are checked, and that says if they are paused."""

    name = ExactField(primary_key=True, max_length=LABEL_LENGTH)
    locked_at = InstantField()
    paused_at = InstantField(null=True)
    # The quota of the last caller that had one. It also binds this owner's callers that have none.
    max_active = models.IntegerField(null=True)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [SparseIndex(fields=["paused_at"], present="paused_at", name="chronis_owner_paused")]
