"""Include with `path("chronis/", include("django_chronis.urls"))`."""

from django.urls import path

from django_chronis.views import monitoring, schedules

app_name = "chronis"
urlpatterns = [
    path("schedules/", schedules.schedule_list, name="schedules"),
    path("schedules/<str:job_id>/", schedules.schedule_detail, name="schedule"),
    path("schedules/<str:job_id>/runs/", schedules.run_list, name="runs"),
    path("schedules/<str:job_id>/pause/", schedules.pause, name="pause"),
    path("schedules/<str:job_id>/resume/", schedules.resume, name="resume"),
    path("schedules/<str:job_id>/snooze/", schedules.snooze, name="snooze"),
    path("schedules/<str:job_id>/unsnooze/", schedules.unsnooze, name="unsnooze"),
    path("schedules/<str:job_id>/skip/", schedules.skip, name="skip"),
    path("schedules/<str:job_id>/run/", schedules.run, name="run"),
    path("schedules/<str:job_id>/cancel/", schedules.cancel, name="cancel"),
    path("health/", monitoring.health, name="health"),
    path("metrics/", monitoring.metrics, name="metrics"),
]
