from django.db import models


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
