"""Every page and action under django-unfold and Grappelli, in Chromium."""

import pytest

from django_chronis import scheduler
from django_chronis.models import Run, Worker
from tests.admin.browsing import browse, clock  # noqa: F401
from tests.admin.pages import ROOT, url

pytestmark = [pytest.mark.services, pytest.mark.once, pytest.mark.both_djangos]


@pytest.fixture(params=["unfold", "grappelli"])
def theme(request, settings):
    # Unfold's default configuration would replace `admin.site` for every later test.
    app = {"unfold": "unfold.apps.BasicAppConfig"}.get(request.param, request.param)
    settings.INSTALLED_APPS = [app, *settings.INSTALLED_APPS]
    settings.ROOT_URLCONF = f"tests.admin.{request.param}_site"
    settings.STRICT_POLICY = False  # Both themes have inline scripts of their own.
    return request.param


def test_every_page_opens_and_every_action_works(theme, browse, clock):  # noqa: F811
    from playwright.sync_api import expect

    job = scheduler.every(hours=1).config(name="Export", owner="user:7").run("fail")
    rule = scheduler.on(hour=12).config(owner="user:7").emit({}, title="Stand-up")
    clock.advance(hours=2)
    older, newer = Run.objects.filter(status="failed").order_by("sequence")

    with browse() as page:
        site = page.url.removesuffix("/admin/")

        def go(address):
            assert page.goto(site + address).status == 200, address

        def press(name, said):
            page.locator("#chronis-page").get_by_role("button", name=name, exact=True).first.click()
            expect(page.locator("body")).to_contain_text(said)

        def follow(name):
            page.locator("#chronis-page").get_by_role("link", name=name).first.click()

        def act(model, action, said):
            go(f"{ROOT}{model}/")
            page.locator(".action-select").last.check()
            page.select_option("[name=action]", action)
            page.click("[name=index]")
            expect(page.locator("body")).to_contain_text(said)

        for address in "", "dashboard/", "worker/", f"worker/{Worker.objects.get().pk}/change/":
            go(ROOT + address)
        go(url(job, "history"))
        go(f"{ROOT}run/{newer.pk}/change/")
        press("Run again", "It will run again")
        press("Stop", "to stop")
        act("run", "run_again", "1 run will run again.")
        go(f"{ROOT}run/{older.pk}/change/")
        follow("See the new run")

        go(url(job))
        press("Run now", "Asked for 1 run.")
        press("Skip", "Skipped.")
        press("Undo", "The skip was undone.")
        follow("Skip a day or a span…")
        page.fill("#id_at", "2027-02-01")
        press("Skip", "Skipped.")
        follow("Backfill…")
        page.fill("#id_start", "2027-01-04 09:00")
        page.fill("#id_end", "2027-01-04 09:30")
        press("Show the slots", "1 slot will run")
        press("Run 1 slot", "Added 1 run.")
        press("Cancel what has not started", "Cancelled 1 run of the backfill.")
        follow("Pause…")
        press("Pause", "Paused 1 schedule.")
        press("Resume", "Resumed 1 schedule.")
        follow("Snooze…")
        page.select_option("#id_duration", "4h")
        press("Snooze", "Snoozed 1 schedule.")
        page.fill("#chronis-at", "2027-01-04 11:00")
        press("Explain", "ended as failed")
        page.fill("#id_name", "Nightly export")
        press("Save", "Saved “Nightly export”")

        go(f"{ROOT}queue/")
        follow("Pause everything…")
        press("Pause", "Every job and rule is paused.")
        press("Resume everything", "Released")
        go(f"{ROOT}owner/")
        page.fill("#chronis-owner", "user:7")
        page.get_by_role("button", name="Open").click()
        press("Pause all", "Paused 2 schedules")
        act("owner", "resume_owner", "Released 2 schedules.")

        act("rule", "pause", "Paused 1 schedule.")
        act("rule", "resume", "Resumed 1 schedule.")
        act("rule", "run_now", "Asked for 1 run.")
        act("rule", "cancel", "Cancelled 1 schedule.")
        act("rule", "delete_selected", "for good")
        press("Delete", "Deleted 1 schedule.")
        assert scheduler.get_job(rule.job_id) is None

        go(f"{ROOT}job/")
        page.locator(f"a[href^='{ROOT}job/add/']").first.click()
        page.select_option("#id_function", "note")
        page.select_option("#id_trigger_type", "cron")
        expect(page.locator("#id_every")).to_be_hidden()
        page.fill("#id_cron", "30 12 * * *")
        expect(page.locator("#chronis-preview li").first).to_contain_text("4 Jan 2027, 12:30")
        page.locator("summary", has_text="Labels").click()
        page.fill("#id_owner", "user:8")
        press("Save", "Saved “note”")

        go(f"{ROOT}job/")
        names = page.locator("td.field-name > a")
        page.get_by_text("Name", exact=True).click()
        expect(names).to_have_text(["Nightly export", "note"])
        page.get_by_text("Next fire", exact=True).click()
        expect(names).to_have_text(["note", "Nightly export"])
        if not page.locator(".chronis-filter").is_visible():
            page.locator(".grp-pulldown-handler, [x-on\\:click*='filterOpen = true']").first.click()
        page.fill("[type=text][name=owner]", "user:7")
        page.locator(".chronis-filter button").click()
        expect(names).to_have_text(["Nightly export"])
        go(f"{ROOT}job/")
        page.fill("[type=text][name=q]", "NOTE")
        page.keyboard.press("Enter")
        expect(names).to_have_text(["note"])
