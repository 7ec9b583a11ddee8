import os

import django
from celery import shared_task

from tests.handoff.shop.celery import app
from tests.site.journal import append

if django.VERSION >= (6, 0):
    from django.tasks import task
else:
    from django_tasks import task


@shared_task(bind=True)
def ship(self, *args, **kwargs):
    request = self.request
    sent = {"queue": request.delivery_info["routing_key"], "headers": request.headers}
    append({"what": "ship", "id": request.id, "pid": os.getpid(), "args": args, "kwargs": kwargs, **sent})


@app.task(bind=True, name="shop.bill")
def bill(self):
    append({"what": "bill", "id": self.request.id})


@task(takes_context=True)
def pack(context, order_id):
    result = context.task_result
    append({"what": "pack", "id": result.id, "pid": os.getpid(), "order_id": order_id, "queue": result.task.queue_name})
