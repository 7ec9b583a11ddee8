from django.db import models

from django_chronis.models.schedule import Schedule
from django_chronis.models.schema import InstantField, UnicodeCharField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH


class Change(models.Model):
    """Something that was done to a schedule: what, when, by whom, and by which way in (`door`), such as the admin."""

    id = models.BigAutoField(primary_key=True)
    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="changes")
    at = InstantField()
    action = models.CharField(max_length=32)
    door = models.CharField(max_length=32)
    actor = UnicodeCharField(max_length=LABEL_LENGTH, null=True)
    detail_json = UnicodeTextField(default="{}")

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
