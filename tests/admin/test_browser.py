"""The main flows in headless Chromium, under a strict content security policy."""

from django_chronis import scheduler
from tests.admin import browsing

pytestmark = browsing.IN_A_BROWSER
browse, clock = browsing.browse, browsing.clock


def test_an_editor_adds_a_job_with_a_live_preview(browse):
    from playwright.sync_api import expect

    with browse() as page:
        page.click(".model-job .addlink")
        page.select_option("#id_function", "greet")
        expect(page.locator("#id_cron")).to_be_hidden()
        page.select_option("#id_trigger_type", "cron")
        expect(page.locator("#id_every")).to_be_hidden()
        page.fill("#id_cron", "61 8 * * *")
        expect(page.locator("#chronis-preview p")).to_contain_text("61")
        page.fill("#id_cron", "30 8 * * mon-fri")
        page.fill("#id_timezone", "Europe/Berlin")
        expect(page.locator("#chronis-preview li").nth(4)).to_contain_text("11 Jan 2027, 08:30 CET")

        page.click("[name=_save]")
        expect(page.locator(".errorlist")).to_contain_text("missing a required argument: 'name'")
        page.fill("#id_kwargs", '{\n"name": "Mina"}')
        page.click("[name=_save]")
        expect(page.locator(".messagelist")).to_contain_text("Saved")

        (job,) = scheduler.query_jobs()
        scheduler.update_job(job.job_id, kwargs={"name": "Joon"})
        page.fill("#id_name", "Morning greeting")
        page.click("[name=_save]")
        expect(page.locator("#content h1")).to_contain_text("Morning greeting")
        assert scheduler.get_job(job.job_id).kwargs == {"name": "Joon"}


def test_an_operator_deals_with_a_failure_on_a_phone_with_no_javascript(browse, clock):
    from playwright.sync_api import expect

    job = scheduler.every(hours=1).config(name="Export").run("fail")
    clock.advance(hours=1)

    with browse(java_script_enabled=False, viewport={"width": 390, "height": 800}, color_scheme="dark") as page:
        page.get_by_role("link", name="Dashboard").click()
        box = page.get_by_role("button", name="Run again").bounding_box()
        assert box["x"] + box["width"] <= 390
        page.get_by_role("link", name="RuntimeError: It broke.").click()
        expect(page.locator("#content")).to_contain_text("Traceback (most recent call last)")
        page.get_by_role("button", name="Run again").click()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#runs")).to_contain_text("Stopped by ada (admin).")

        page.get_by_role("link", name="Pause…").click()
        page.select_option("#id_duration", "4h")
        page.fill("#id_note", "The server is down")
        page.get_by_role("button", name="Pause").click()
        page.fill("#chronis-at", "2027-01-04 12:00")
        page.get_by_role("button", name="Explain").click()
        expect(page.locator("#why")).to_contain_text("Paused by ada (admin): The server is down")

        page.locator(".breadcrumbs").get_by_role("link", name="Jobs").click()
        page.check(".action-select")
        page.select_option("[name=action]", "resume")
        page.click("[name=index]")
        expect(page.locator(".messagelist")).to_contain_text("Resumed 1 schedule.")
    assert scheduler.get_job(job.job_id).status == "scheduled"


def test_an_editor_builds_a_calendar_timing_with_exclusions_and_a_live_preview(browse):
    from playwright.sync_api import expect

    with browse() as page:
        page.click(".model-rule .addlink")
        page.fill("#id_name", "Payday")
        page.select_option("#id_trigger_type", "rrule")
        page.fill("#id_rrule", "RRULE:FREQ=MONTHLY;BYDAY=2WE;BYHOUR=19")
        expect(page.locator("#chronis-preview li").first).to_contain_text("13 Jan 2027, 19:00")

        page.select_option("#id_trigger_type", "calendar")
        expect(page.locator("#id_weekdays")).to_be_hidden()
        page.fill("#id_step", "2")
        page.select_option("#id_unit", "weeks")
        expect(page.locator("#id_month_days")).to_be_hidden()
        page.locator("#id_weekdays").get_by_label("Fri").check()
        page.fill("#id_times", "09:00")
        page.click(".chronis-exclusions summary")
        page.fill("#id_excluded_dates", "2027-01-22")
        page.select_option("#id_if_excluded", "before")
        expect(page.locator("#chronis-preview li").nth(1)).to_contain_text("Thu 21 Jan 2027, 09:00")
        page.click("[name=_save]")
        expect(page.locator("#fires tbody tr").nth(1)).to_contain_text("Thu 21 Jan 2027, 09:00")
        expect(page.locator("#id_excluded_dates")).to_be_visible()


def test_an_operator_skips_fires_on_a_phone_with_no_javascript(browse):
    from playwright.sync_api import expect

    job = scheduler.on(hour=12).config(name="Export", exclude=["holidays:US"]).run("note")

    with browse(java_script_enabled=False, viewport={"width": 390, "height": 800}, color_scheme="dark") as page:
        page.get_by_role("link", name="Jobs").click()
        page.get_by_role("link", name="Export").click()
        page.locator("#fires").get_by_role("button", name="Skip").first.click()
        page.get_by_role("link", name="Skip a day or a span…").click()
        page.fill("#id_at", "2027-02-01")
        page.fill("#id_until", "2027-02-02")
        page.get_by_role("button", name="Skip").click()
        page.get_by_role("link", name="Next month").click()
        expect(page.locator("#month").get_by_text("Skipped: 12:00")).to_have_count(2)
        expect(page.locator("#month").get_by_text("Washington's Birthday (US)")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.locator("#skips").get_by_role("button", name="Undo").last.click()
        expect(page.locator("#skips tbody tr")).to_have_count(1)
    assert scheduler.get_job(job.job_id).next_run_time.day == 5


def test_the_lists_fit_a_laptop_beside_the_sidebar_and_the_filters(browse, clock):
    options = {"timezone": "Europe/Berlin", "owner": "user:7"}
    scheduler.every(seconds=361).config(name="Export the invoices", **options).run("fail")
    scheduler.every(seconds=361).config(name="Stand-up", **options).emit({})
    clock.advance(hours=2)

    with browse(viewport={"width": 1280, "height": 800}) as page:
        for name in "Jobs", "Rules", "Runs":
            page.get_by_role("link", name=name, exact=True).first.click()
            page.wait_for_load_state()
            assert page.locator(".results").evaluate("list => list.scrollWidth - list.clientWidth") == 0, name
