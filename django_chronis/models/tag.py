import hashlib
import json

from django.db import models

from django_chronis.models.schema import ExactField


def digest(key: str, value: object) -> str:
    # 2.0 and 2 are one JSON number.
    plain = json.loads(json.dumps(value), parse_float=lambda text: _whole(float(text)))
    return hashlib.blake2b(json.dumps([key, plain], sort_keys=True).encode(), digest_size=16).hexdigest()


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number


class Tag(models.Model):
    """One entry of a schedule's metadata, as a digest.

    The databases' own JSON lookups disagree on types and on odd keys, and cannot use an index.
    """

    id = models.BigAutoField(primary_key=True)
    schedule = models.ForeignKey("django_chronis.Schedule", models.CASCADE, related_name="+")
    digest = ExactField(max_length=32)

    class Meta:
        app_label = "django_chronis"
        default_permissions = ()
        indexes = [models.Index(fields=["digest", "schedule"], name="chronis_tag")]
