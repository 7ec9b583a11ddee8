from django.utils import timezone

from django_chronis import scheduler

from .models import Appointment


@scheduler.function("remind_customer")
def remind_customer(pk):
    appointment = Appointment.objects.filter(pk=pk, starts_at__gt=timezone.now()).first()
    if appointment is None:
        return "Not sent: the appointment has begun, or is gone."
    if not appointment.customer.email:  # Django would send nothing, and raise nothing.
        return "Not sent: the customer has no email address."
    start = timezone.localtime(appointment.starts_at)
    appointment.customer.email_user("Your appointment", f"{appointment.title} starts at {start:%H:%M %Z}.")
    return "Sent."
