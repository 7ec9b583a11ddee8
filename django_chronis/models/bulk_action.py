from django.db import models
from django.utils.translation import gettext_lazy as _

from django_chronis.models.schema import ExactField, InstantField, UnicodeCharField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH


class BulkAction(models.Model):
    """Something that was done to all the runs that matched a filter. Each of its steps adds to `count`."""

    id = models.BigAutoField(primary_key=True)
    at = InstantField()
    action = models.CharField(max_length=32)
    door = models.CharField(max_length=32)  # These are as in Change.
    actor = UnicodeCharField(max_length=LABEL_LENGTH, null=True)
    function = UnicodeTextField(null=True)
    error = UnicodeTextField(null=True)
    queue = UnicodeTextField(null=True)
    owner = ExactField(max_length=LABEL_LENGTH, null=True)
    count = models.BigIntegerField(default=0)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()


class Failure(BulkAction):
    """Stores nothing. The admin links only to models, so the page of failures has to be one."""

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("failure")
        verbose_name_plural = _("failures")
        default_permissions = ()
