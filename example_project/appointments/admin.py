from django.contrib import admin
from django.utils.html import format_html

from django_chronis import scheduler
from django_chronis.admin import schedule_url

from .models import Appointment


@admin.register(Appointment)
class AppointmentAdmin(admin.ModelAdmin):
    list_display = ["title", "customer", "starts_at"]
    readonly_fields = ["reminder"]

    def reminder(self, appointment):
        job = scheduler.get_job(appointment.reminder_id)
        if job is None:
            return "None"
        url = schedule_url(job.job_id, self.admin_site)
        return format_html('<a href="{}">{}</a>: {}', url, job.status.capitalize(), job.description)
