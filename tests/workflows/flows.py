import asyncio

from django.contrib.auth.models import Group

from django_chronis import current_run
from django_chronis.workflows import Cancelled, agather, areceive, asleep, gather, receive, sleep, step
from tests.site import journal
from tests.tasks.library import task

bodies = {}


class Declined(ValueError):
    def __init__(self, code, *, amount):
        super().__init__(f"declined: {code}")
        self.amount = amount


@task
def body(name):
    return bodies[name]()


@task
async def abody(name):
    return await bodies[name]()


def _do(name, failures):
    journal.write("did", name=name, step_id=current_run().step_id)
    if sum(each["name"] == name for each in journal.read("did")) <= failures:
        raise Declined(name, amount=7)
    return name


@step
def do(name, failures=0):
    return _do(name, failures)


@step(retry=2, retry_delay="1h", retry_on=ValueError)
def persist(name, failures):
    return _do(name, failures)


@step
async def ado(name, failures=0, turns=0):
    for _ in range(turns):
        await asyncio.sleep(0.002)
    return _do(name, failures)


@step(atomic=True)
def reserve(name, failures=0, gate=None):
    _do(name, failures)
    if gate and current_run().attempt == 1:
        journal.wait_at(gate)
    return Group.objects.create(name=f"{name} {current_run().attempt if gate else current_run().run_id}").name


@task
def child(name, failures=0, gate=None):
    _do(name, failures)
    if gate:
        journal.wait_at(gate)
    return [name, current_run().owner, current_run().metadata] if name == "who" else name


@task
def family(name, depth):
    try:
        return gather(family.prepare(f"{name}{n}", depth - 1) for n in range(2)) if depth else receive("go")
    except Cancelled:
        do(f"undo {name}")
        raise


@task
def fulfil():
    paid, stock = do("charge"), reserve("stock")
    answer = receive("approval", timeout="7d")
    labels = gather((child.prepare(name) for name in "abc"), limit=2)
    sleep(0.05)
    return [paid, stock, answer, labels]


@task
async def afulfil():
    paid, stock = await asyncio.gather(ado("charge"), ado("stock"))
    answer = await areceive("approval", timeout="7d")
    labels = await agather((child.prepare(name) for name in "abc"), limit=2)
    await asleep(0.05)
    return [paid, stock, answer, labels]


@task
def held_up():
    return [do("before"), reserve("stock", gate="go")]


@task
def fan_out(count, gate=None):
    values = gather(child.prepare(f"child {n}", gate=gate) for n in range(count))
    _do("after", 0)
    return len(values)
