"""Example jobs. Every installed app's jobs module is imported at start-up."""

import asyncio
import logging
import random
import shutil

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.utils import timezone

from django_chronis import current_run, scheduler

logger = logging.getLogger(__name__)


@scheduler.every(seconds=3).config(name="Check the disk")
def check_disk():
    usage = shutil.disk_usage(".")
    return {"free_percent": round(100 * usage.free / usage.total, 1)}


@scheduler.every(seconds=10).config(name="Take orders")
async def take_orders():
    await asyncio.sleep(0.2)
    order_id = random.randrange(1000, 10_000)
    receipt = await scheduler.once(when=timezone.now()).config(retry=2, retry_delay=2).arun(send_receipt, order_id)
    return {"order": order_id, "receipt_job": receipt.job_id}


@scheduler.function("receipt")
def send_receipt(order_id: int):
    """Fails now and then, to show retries."""
    if current_run().attempt == 1 and order_id % 3 == 0:
        logger.warning("The mail server did not answer for order %d.", order_id)
        raise ConnectionError("The mail server did not answer.")
    return f"Receipt for order {order_id} sent."


@scheduler.cron("*/5 * * * *").config(name="Count the users", timeout=30)
def count_users():
    return get_user_model().objects.count()


@scheduler.on(hour=3).config(name="Clear old sessions", timezone="Europe/Berlin", retry=3, if_missed="run_once")
def clear_sessions():
    call_command("clearsessions")
