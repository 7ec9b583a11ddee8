from django.db import models

from django_chronis.db.storable import LABEL_LENGTH
from django_chronis.models.schema import ExactField

ONLY_ROW = 1


class Environment(models.Model):
    """The environment whose workers may use this database. A copy of the database carries the row along."""

    id = models.SmallIntegerField(primary_key=True)  # Always ONLY_ROW, so that `loaddata` replaces it.
    name = ExactField(max_length=LABEL_LENGTH)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.name)
