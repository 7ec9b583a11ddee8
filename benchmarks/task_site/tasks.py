from django.tasks import task

from benchmarks.calls import job


@task
def record(number: int) -> None:
    job(number)
