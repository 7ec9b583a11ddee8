from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from django_chronis import scheduler


class Notice(models.Model):
    """A reminder that has reached its owner."""

    owner = models.CharField(max_length=190, db_index=True)
    rule_id = models.CharField(max_length=190)
    scheduled_for = models.DateTimeField()
    title = models.CharField(max_length=500)
    late = models.BooleanField()
    dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule_id", "scheduled_for"], name="assistant_notice_once")]

    def __str__(self):
        return self.title


@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
def erase_owner(instance, **kwargs):
    """An owner is only a name, so nothing cascades to what it owns."""
    owner = f"user:{instance.pk}"
    scheduler.delete_owner(owner)
    Notice.objects.filter(owner=owner).delete()
