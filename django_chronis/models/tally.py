from django.db import models

from django_chronis.models.schema import InstantField, UnicodeTextField


class Tally(models.Model):
    """Runs that ended in one hour with one outcome, so that charts and metrics read no run log.

    An hour and outcome can have several rows: sum them.
    """

    id = models.BigAutoField(primary_key=True)
    hour = InstantField()
    minute = models.SmallIntegerField(null=True)  # The first of the five that it stands for. NULL for all.
    status = models.CharField(max_length=16)
    runs = models.BigIntegerField()
    timed = models.BigIntegerField()  # Those of them whose lateness is in the two columns below.
    late_seconds = models.FloatField()
    latest_seconds = models.FloatField()
    functions_json = UnicodeTextField(null=True)  # See `runs/totals.py`.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [models.Index(fields=["hour"], name="chronis_tally")]
