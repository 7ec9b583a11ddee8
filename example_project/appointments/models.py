from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from django_chronis import scheduler


class Appointment(models.Model):
    customer = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    title = models.CharField(max_length=100)
    starts_at = models.DateTimeField(help_text="The customer is reminded an hour before.")

    def __str__(self):
        return self.title

    @transaction.atomic
    def save(self, **kwargs):
        row = Appointment.objects.filter(pk=self.pk)
        row.update(title=models.F("title"))  # Locks the row on every database, so that saves take turns.
        before = row.first()
        super().save(**kwargs)
        after = Appointment.objects.get(pk=self.pk)  # `update_fields` may have stored only a part of `self`.
        # A form drops microseconds, which is no move.
        if not before or abs(after.starts_at - before.starts_at) >= timedelta(seconds=1):
            after.set_reminder()
        elif after.customer_id != before.customer_id:
            job = scheduler.get_job(self.reminder_id)
            if job and job.status in ("scheduled", "paused"):
                after.set_reminder()

    def clean(self):
        # The scheduler refuses a time thousands of years away, and in `save` that would be a server error.
        if self.starts_at and self.starts_at > timezone.now() + timedelta(days=36_525):
            raise ValidationError({"starts_at": "Enter a time within the next 100 years."})

    @property
    def reminder_id(self):
        return f"appointment-{self.pk}"

    def set_reminder(self):
        owner, is_past = f"user:{self.customer_id}", self.starts_at <= timezone.now()
        job = scheduler.get_job(self.reminder_id)
        if job and (is_past or job.owner != owner):  # A job's owner cannot be changed.
            scheduler.delete_job(self.reminder_id)
        if not is_past:
            reminder = scheduler.once(self.starts_at - timedelta(hours=1))
            reminder.config(job_id=self.reminder_id, replace=True, owner=owner).run("remind_customer", self.pk)


@receiver(post_delete, sender=Appointment)
def delete_reminder(instance, **kwargs):
    scheduler.delete_job(instance.reminder_id)
