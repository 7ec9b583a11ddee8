"""Snoozing, erasing an owner and typed arguments, in headless Chromium."""

from decimal import Decimal
from uuid import UUID

from django_chronis import scheduler
from tests.admin import browsing
from tests.admin.pages import ROOT, url
from tests.history import fresh

pytestmark = browsing.IN_A_BROWSER
browse, clock = browsing.browse, browsing.clock


def go(page, path):
    page.goto(page.url.partition("/admin/")[0] + path)


def press(page, name, then):
    from playwright.sync_api import expect

    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("body")).to_contain_text(then)


def test_an_operator_is_asked_about_an_earlier_fire_sees_the_snooze_undoes_it_and_erases_the_owner(browse):
    rule = scheduler.cron("0 9 * * fri").config(owner="user:7", name="Weekly").emit({})
    with browse() as page:
        go(page, url(rule, "snooze"))
        press(page, "Snooze", "would add an earlier fire, at Mon 4 Jan 2027, 11:00 UTC")
        assert fresh(rule).snoozed_until is None
        page.get_by_label("Yes, fire earlier").check()
        press(page, "Snooze", "Snoozed 1 schedule.")
        for path in f"{ROOT}rule/", f"{ROOT}dashboard/", f"{ROOT}owner/user:7/change/", url(rule):
            go(page, path)
            assert "Snoozed until Mon 4 Jan 2027, 11:00 UTC" in page.inner_text("#content")
        page.fill("#id_timezone", "Europe/Berlin")
        press(page, "Save", "Snoozed until Mon 4 Jan 2027, 12:00 CET")
        press(page, "Undo snooze", "Undid the snooze of 1 schedule.")
        assert fresh(rule).next_run_time.isoformat() == "2027-01-08T08:00:00+00:00"

        page.get_by_role("link", name="user:7").click()
        page.get_by_role("link", name="Erase…").click()
        press(page, "Yes, erase", "Erased the owner and 1 schedule.")
    assert fresh(rule) is None


def test_typed_arguments_are_shown_and_keep_their_types_through_an_edit(browse):
    key, price = UUID(int=7), Decimal("9.90")
    job = scheduler.every(hours=1).run("note", key, price=price)
    with browse() as page:
        go(page, url(job))
        shown = page.text_content("#facts")
        assert [each for each in (str(key), '"9.90"', "uuid", "decimal") if each not in shown.lower()] == []
        page.fill("#id_name", "Invoice")
        press(page, "Save", "Saved “Invoice”")
    assert repr((fresh(job).args, fresh(job).kwargs)) == repr(([key], {"price": price}))
