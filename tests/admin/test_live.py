"""The pages that keep themselves current, in Chromium under a strict policy. The test turns the page's timers."""

import pytest
from django.contrib.sessions.models import Session

from django_chronis import scheduler
from django_chronis.models import Run
from tests.admin.browsing import browse, clock  # noqa: F401
from tests.admin.pages import ROOT
from tests.history import runs

pytestmark = [pytest.mark.services, pytest.mark.once, pytest.mark.both_djangos]

COUNT_FETCHES = "window.fetches = 0; const real = fetch; window.fetch = (...given) => (fetches++, real(...given))"


def open_page(page, address):
    page.clock.install()
    page.add_init_script(COUNT_FETCHES)
    page.goto(page.url.removesuffix("/admin/") + ROOT + address)


def show(page, visible):
    """Headless Chromium hides no tab by itself."""
    page.evaluate(
        "hidden => { Object.defineProperty(document, 'hidden', {value: hidden, configurable: true});"
        "document.dispatchEvent(new Event('visibilitychange')) }",
        not visible,
    )


def test_a_runs_page_follows_it_to_its_end_and_keeps_the_readers_place(browse, clock):  # noqa: F811
    from playwright.sync_api import expect

    job = scheduler.every(hours=1).config(max_retries=2, retry_delay_seconds=60).run("fail")
    clock.advance(hours=1, seconds=100)
    run = Run.objects.filter(pk=runs(job)[0].run_id)
    run.update(log="A line\n" * 200)

    with browse(viewport={"width": 1000, "height": 500}) as page:
        open_page(page, f"run/{run.get().pk}/change/")
        page.get_by_text("Attempt 1").click()
        log = page.locator("section > [data-key=Log] pre")
        log.focus()
        log.evaluate("box => box.scrollTop = 300")
        top = log.bounding_box()["y"]
        run.update(log="A line\n" * 200 + "<b>The last line</b>")
        page.clock.fast_forward(5000)
        expect(log).to_contain_text("<b>The last line</b>")
        expect(log).to_be_focused()
        assert (log.evaluate("box => box.scrollTop"), log.bounding_box()["y"]) == (300, top)

        clock.advance(minutes=30)
        page.clock.fast_forward(5000)
        expect(page.locator("#chronis-title")).to_contain_text("Failed")
        expect(page.get_by_role("button", name="Run again")).to_be_visible()
        expect(page.locator("details[open].chronis-attempt summary")).to_contain_text(["Attempt 1"])
        fetches = page.evaluate("fetches")
        page.clock.fast_forward(60_000)
        assert page.evaluate("fetches") == fetches


def test_the_dashboard_rests_while_hidden_and_says_what_it_has_lost(browse, clock, ada):  # noqa: F811
    from playwright.sync_api import expect

    scheduler.every(hours=1).config(name="Export").run("fail")
    clock.advance(hours=1)

    with browse() as page:
        open_page(page, "dashboard/")
        notice, button = page.locator("#chronis-stale p:visible"), page.get_by_role("button", name="Run again")
        address = button.get_attribute("formaction")
        button.focus()
        show(page, False)
        fetches = page.evaluate("fetches")
        scheduler.every(minutes=1).config(name="Import").run("fail")
        clock.advance(minutes=1)
        page.clock.fast_forward(60_000)
        assert page.evaluate("fetches") == fetches
        show(page, True)
        expect(page.locator("#failing td.field-name > a")).to_have_text(["Import", "Export"])
        expect(page.locator(":focus")).to_have_attribute("formaction", address)

        page.context.set_offline(True)
        page.clock.fast_forward(5000)
        expect(notice).to_contain_text("The server does not answer.")
        page.context.set_offline(False)
        page.clock.fast_forward(5000)
        expect(notice).to_have_count(0)

        Session.objects.all().delete()
        page.clock.fast_forward(5000)
        expect(notice).to_contain_text("You have been signed out")
        button.first.click()
        expect(page.locator("body")).to_contain_text("nothing was done")
        assert page.url.endswith(f"/admin/login/?next={ROOT}dashboard/")
    assert not Run.objects.filter(manual=True).exists()
