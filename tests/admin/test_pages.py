import logging
import re

import pytest
from django.contrib.admin.utils import quote
from django.utils import translation

from django_chronis import current_run, scheduler
from django_chronis.models import Run, Schedule, Worker
from tests.admin.pages import ROOT, Page, url

MARKUP = '"><marquee onstart=x>'


def every_page():
    yield from (f"{ROOT}{page}/" for page in ("dashboard", "job", "rule", "run", "worker", "owner", "job/add"))
    for each in Schedule.objects.all():
        base = f"{ROOT}{'job' if each.function else 'rule'}/{each.pk}"
        yield from (f"{base}/{page}/" for page in ("change", "history", "pause", "skip", "delete"))
        yield f"{base}/change/?at=2027-01-04T11:00"
        if each.owner:
            yield f"{ROOT}owner/{quote(each.owner)}/change/"
    for model in Run, Worker:
        yield from (f"{ROOT}{model._meta.model_name}/{quote(each.pk)}/change/" for each in model.objects.all())


@pytest.fixture
def marked_up(clock, ada):
    @scheduler.function(MARKUP)
    def flaky(text):
        logging.getLogger("shop").warning("Logged %s", text)
        if current_run().attempt == 1:
            raise ValueError(text)
        return {"said": text}

    hourly = scheduler.every(hours=1).config(name=MARKUP, owner=MARKUP, metadata={MARKUP: MARKUP})
    retried = hourly.config(retry=1, job_id=MARKUP).run(flaky, MARKUP)
    hourly.run(flaky, MARKUP)
    hourly.emit({MARKUP: MARKUP}, namespace=MARKUP, target=MARKUP)
    clock.advance(hours=1, minutes=1)
    scheduler.skip_job(retried.job_id, at="2027-01-06")
    ada.post(url(retried, "pause"), {"note": MARKUP})
    scheduler.update_job(retried.job_id, name=f"{MARKUP}!")
    scheduler.pause_owner(f"{MARKUP}!")
    return retried


@pytest.mark.once
@pytest.mark.both_djangos
def test_markup_stays_text_and_nothing_is_inline_or_from_elsewhere(marked_up, ada):
    for address in [*every_page(), f"{ROOT}job/?owner={MARKUP}&q={MARKUP}", f"{url(marked_up)}?at={MARKUP}"]:
        for tag, attrs in Page(ada.get(address)).tags:
            assert tag not in ("marquee", "style"), address
            assert not [name for name in attrs if name == "style" or re.fullmatch("on[a-z]+", name)], address
            if tag in ("script", "link", "img"):
                assert re.match("/[^/]", attrs.get("src") or attrs.get("href", "")), address


def test_a_runs_page_has_its_attempts_result_traceback_and_log(marked_up, ada):
    run = Run.objects.get(attempt=2)
    text = Page(ada.get(f"{ROOT}run/{run.pk}/change/")).text
    for shown in (
        "Attempt 1 Failed",
        "Traceback (most recent call last)",
        f"shop: Logged {MARKUP}",
        '"said"',
        run.worker,
    ):
        assert shown in text


@pytest.mark.parametrize(
    "damage",
    [
        {"kind": "task"},
        {"timezone": "Mars/Olympus"},
        {"trigger_type": "lunar", "trigger_args_json": "7"},
        {"trigger_spec": "[", "kwargs_json": "{oops", "metadata_json": "", "payload_json": "nul"},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_a_damaged_row_is_displayed_before_and_after_it_is_set_aside(clock, ada, damage):
    job = scheduler.cron("0 * * * *").config(name="Damaged").run("note")
    Schedule.objects.update(**damage)
    for status in "Scheduled", "Broken":
        for address in f"{ROOT}dashboard/", f"{url(job)}?at=2027-01-04T11:00", url(job, "snooze"), url(job, "skip"):
            assert "Damaged" in Page(ada.get(address)).text
        assert f"Damaged note {status}" in Page(ada.get(f"{ROOT}job/")).text
        clock.advance(hours=1)


@pytest.mark.once
@pytest.mark.both_djangos
@pytest.mark.urls("tests.admin.custom_site")
def test_on_a_custom_site_every_link_stays_on_that_site(marked_up, ada):
    for address in every_page():
        for _, attrs in Page(ada.get(address.replace("/admin/", "/ops/"), follow=True)).tags:
            assert not [value for value in attrs.values() if (value or "").startswith("/admin/")], address


@pytest.mark.once
def test_a_locale_with_a_decimal_comma_leaves_the_charts_alone(marked_up, ada, settings):
    settings.USE_THOUSAND_SEPARATOR = True
    with translation.override("de"):
        page = Page(ada.get(f"{ROOT}dashboard/"))
    boxes = [attrs for tag, attrs in page.tags if tag == "rect"]
    assert boxes
    assert all(re.fullmatch(r"-?[\d.]+%", box[name]) for box in boxes for name in ("x", "y", "width", "height"))
    assert "Minuten" in page.text


def test_a_reader_sees_when_a_run_counts_as_slow(clock, staff):
    job = scheduler.every(hours=1).config(slow_after="45m").run("note")
    assert "Slow after 45 minutes" in Page(staff("view_job").get(url(job))).text
