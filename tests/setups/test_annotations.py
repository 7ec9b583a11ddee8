"""From Python 3.14 on, an annotation may name what only a type checker imports, with no quotes and no future import."""

import sys

import pytest

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

JOBS = f"""{"" if sys.version_info >= (3, 14) else "from __future__ import annotations"}
from typing import TYPE_CHECKING

from django_chronis import scheduler
from django_chronis.registry.django_tasks import Task

if TYPE_CHECKING:
    from shop import Order, Receipt

@scheduler.every(hours=1).config(job_id="declared")
def tidy(order: Order | None = None) -> Receipt: ...

@scheduler.function("bill")
def bill(order: Order, copies: int[str] = 1) -> Receipt: ...

def mail(order: Order): ...

task = scheduler.function("mail")(Task(
    func=mail, priority=0, backend="default", queue_name="default", run_after=None, takes_context=False
))
"""
PROGRAM = """
import django
django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django_chronis import AgentTools, scheduler

call_command("check")
call_command("migrate", verbosity=0)
scheduler.once().run("bill")
scheduler.once().run("mail")
print(AgentTools("ada", functions=["bill"]).definitions("anthropic")[0])
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.create_superuser("ada"))
print("The form has it:", "tidy(order: Order | None = None)" in client.get("/admin/django_chronis/job/add/").text)
"""


def test_no_way_in_evaluates_an_annotation(launch, with_app):
    process = launch("-c", PROGRAM, **with_app(jobs=JOBS))
    assert process.wait() == 0, process.stderr
    assert "do not fit bill(order: Order, copies: int[str] = 1) -> Receipt: missing" in process.stderr
    assert "do not fit mail(order: Order): missing" in process.stderr
    assert "bill(order: Order, copies: int[str] = ...)" in process.stdout
    assert "The form has it: True" in process.stdout
