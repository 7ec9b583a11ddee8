from django.db import models

from django_chronis.models.schema import ExactField, UnicodeTextField
from django_chronis.storable import LABEL_LENGTH

ONLY_ROW = 1


class Environment(models.Model):
    """The environment whose workers may use this database. A copy of the database carries the row along."""

    id = models.SmallIntegerField(primary_key=True)  # Always ONLY_ROW, so that `loaddata` replaces it.
    name = ExactField(max_length=LABEL_LENGTH, null=True)
    key_digest = ExactField(max_length=LABEL_LENGTH, null=True)  # Of the site's SECRET_KEY, as "salt$digest".
    address = UnicodeTextField(null=True)  # The database's own host, port and name.

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.name or self.address)
