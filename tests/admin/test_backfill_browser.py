from django_chronis import scheduler
from tests.admin.browsing import IN_A_BROWSER, browse, clock  # noqa: F401
from tests.history import statuses

pytestmark = IN_A_BROWSER


def test_an_operator_runs_missed_slots_again_and_cancels_the_rest(browse, clock):  # noqa: F811
    from playwright.sync_api import expect

    job = scheduler.on(minute=0).config(name="Hourly import").run("note")
    clock.jump(hours=4, minutes=30)
    clock.advance()
    with browse() as page:
        page.click(".model-job th a")
        page.click("#result_list >> text=Hourly import")
        page.click("text=Run all 4 again")
        expect(page.locator("#slots li")).to_have_count(4)
        page.click("text=Run 4 slots")
        expect(page.locator("#backfill")).to_contain_text("4 runs of a backfill have not started")
        page.click("text=Cancel what has not started")
        expect(page.locator(".messagelist")).to_contain_text("Cancelled 4 runs")
    assert statuses(job) == ["missed"] + ["cancelled"] * 4
