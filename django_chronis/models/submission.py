from django.db import models

from django_chronis.models.schema import ExactField, InstantField, UnicodeTextField


class Submission(models.Model):
    """A form that has been acted on, and what came of it. The same form sent again gets the same answer."""

    digest = ExactField(primary_key=True, max_length=64)
    answer_json = UnicodeTextField(null=True)
    at = InstantField()

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [models.Index(fields=["at"], name="chronis_submitted")]
