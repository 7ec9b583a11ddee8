"""Include with `path("chronis/", include("django_chronis.urls"))`."""

from django.urls import path

from django_chronis.views.probes import health, metrics
from django_chronis.views.schedule_views import (
    cancel,
    end_sleep,
    pause,
    resume,
    retry,
    run,
    run_list,
    schedule_detail,
    schedule_list,
    send,
    skip,
    snooze,
    step_list,
    stop,
    unsnooze,
)

app_name = "chronis"
urlpatterns = [
    path("schedules/", schedule_list, name="schedules"),
    path("schedules/<str:job_id>/", schedule_detail, name="schedule"),
    path("schedules/<str:job_id>/runs/", run_list, name="runs"),
    path("schedules/<str:job_id>/pause/", pause, name="pause"),
    path("schedules/<str:job_id>/resume/", resume, name="resume"),
    path("schedules/<str:job_id>/snooze/", snooze, name="snooze"),
    path("schedules/<str:job_id>/unsnooze/", unsnooze, name="unsnooze"),
    path("schedules/<str:job_id>/skip/", skip, name="skip"),
    path("schedules/<str:job_id>/run/", run, name="run"),
    path("schedules/<str:job_id>/cancel/", cancel, name="cancel"),
    path("schedules/<str:job_id>/stop/", stop, name="stop"),
    path("schedules/<str:job_id>/steps/", step_list, name="steps"),
    path("schedules/<str:job_id>/send/", send, name="send"),
    path("schedules/<str:job_id>/end-sleep/", end_sleep, name="end_sleep"),
    path("schedules/<str:job_id>/retry/", retry, name="retry"),
    path("health/", health, name="health"),
    path("metrics/", metrics, name="metrics"),
]
