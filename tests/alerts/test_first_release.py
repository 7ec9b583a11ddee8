"""Alerts beside a worker of release 0.1.0."""

import json

import pytest

from django_chronis import scheduler
from django_chronis.models import Run
from django_chronis.worker.inline import drain, inline_engine
from tests.compatibility.test_rolling_deploy import released

__all__ = ["released"]

pytestmark = pytest.mark.services


def test_a_released_worker_does_its_work_and_leaves_an_alert_to_a_new_one(site, released, endpoint, settings, journal):
    settings.CHRONIS = {"ALERTS": {"ADAPTER": "pager"}, "ADAPTERS": {"pager": endpoint.adapter(NAMESPACES=["ops"])}}
    scheduler.once().config(job_id="fail").run("fail")
    with inline_engine(scheduler._worker_config(scheduler._caller())) as engine:
        drain(engine)
        engine.config.alerts.check(engine.transactions, gathers=False)
    scheduler.once().config(job_id="note").run("note")
    scheduler.once().config(title="Hi").emit({})

    old = site.once(prefix=released)
    assert [json.loads(line)["title"] for line in old.stdout.splitlines()] == ["Hi"]
    assert len(journal(job_id="note")) == 1
    assert list(Run.objects.filter(lane="+5//alerts").values_list("status", "attempt")) == [("pending", 0)]

    site.once(**settings.CHRONIS)
    assert [each.event["title"] for each in endpoint.requests] == ["fail failed"]
