"""Refusals and the question before an ending, in Chromium, under the default admin and django-unfold."""

import pytest

from django_chronis import scheduler
from tests.admin.browsing import browse, clock  # noqa: F401
from tests.admin.pages import url

pytestmark = [pytest.mark.services, pytest.mark.once]


@pytest.fixture(params=["default", "unfold"])
def theme(request, settings):
    if request.param == "unfold":
        settings.INSTALLED_APPS = ["unfold.apps.BasicAppConfig", *settings.INSTALLED_APPS]
        settings.ROOT_URLCONF, settings.STRICT_POLICY = "tests.admin.unfold_site", False


def test_a_refusal_is_in_view_and_an_ending_is_asked_about(theme, browse):  # noqa: F811
    from playwright.sync_api import expect

    job = scheduler.every(hours=1).run("note")
    with browse() as page:
        page.goto(page.url.removesuffix("/admin/") + url(job))
        page.click("summary:has-text('Labels')")
        page.fill("#id_metadata", "[1]")
        page.click("[name=_save]")
        expect(page.locator(".field-metadata.errors .errorlist")).to_be_in_viewport()
        page.fill("#id_metadata", "")
        page.click("summary:has-text('Bounds')")
        page.fill("#id_end_at", "2020-01-01")
        page.click("[name=_save]")
        expect(page.locator("#id_end_at")).to_be_visible()
        page.get_by_role("button", name="Yes, save and end it").click()
        expect(page.locator("body")).to_contain_text("It will not fire again.")
        page.select_option("#id_trigger_type", "random_daytime")
        page.fill("#id_window", "09:00-22:00")
        page.click("summary:has-text('Bounds')")
        page.fill("#id_end_at", "")
        expect(page.locator("#chronis-preview")).to_contain_text("only an example")
