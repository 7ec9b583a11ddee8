"""The example's order flow, from its page."""

import uuid

import pytest
from django.core.management import call_command
from django.test import Client

from django_chronis import scheduler
from example_project import settings as example
from example_project.orders.models import Order
from tests.browser import chromium

REFUNDED = "Teapot: It was called off, and your money is refunded."


@pytest.fixture
def ada(django_user_model):
    client = Client()
    client.force_login(django_user_model.objects.create(username="ada", email="ada@example.com"))
    return client


@pytest.fixture
def order(clock, ada):
    form = {"item": "Teapot", "page": ada.get("/orders/").context["form"]["page"].value()}
    for _ in range(2):  # A double click.
        ada.post("/orders/", form)
    return Order.objects.get()


def press(client, order, button):
    [message] = client.post(f"/orders/{order.pk}/{button}/", follow=True).context["messages"]
    return message.tags


def money(order):
    return [each.name for each in scheduler.get_steps(order.job_id) if each.name in ("charge", "refund")]


def test_an_approved_order_ships_and_three_days_later_asks_for_a_review(clock, order, ada, admin_client, mailoutbox):
    assert "For ada. Placed." in ada.get("/orders/").text
    clock.advance(days=6)
    assert "Paid, and waiting for approval." in ada.get("/orders/list/").text
    assert press(admin_client, order, "approve") == "success"
    clock.advance(days=2, hours=23)
    assert "Approved and shipped. Decided by admin." in ada.get("/orders/").text
    assert [mail.body for mail in mailoutbox] == ["Teapot: It is on its way."]
    clock.advance(hours=1)
    assert [mail.body for mail in mailoutbox] == ["Teapot: It is on its way.", "Teapot: How do you like it?"]
    assert (money(order), scheduler.get_job(order.job_id).status) == (["charge"], "completed")


def test_the_first_decision_stands_even_if_it_comes_before_a_worker_does(clock, order, admin_client, mailoutbox):
    assert [press(admin_client, order, button) for button in ("refuse", "approve")] == ["success", "error"]
    clock.advance(days=30)
    assert "Refused and refunded. Decided by admin." in admin_client.get("/orders/").text
    assert (money(order), [mail.body for mail in mailoutbox]) == (["charge", "refund"], [REFUNDED])


def test_an_order_that_nobody_decides_in_seven_days_is_refunded(clock, order, admin_client, mailoutbox):
    clock.advance(days=6, hours=23)
    assert "Approve</button>" in admin_client.get("/orders/").text
    clock.advance(hours=1)
    assert "Approve</button>" not in admin_client.get("/orders/").text
    assert (press(admin_client, order, "approve"), Order.objects.get().status) == ("error", "expired")
    assert (money(order), [mail.body for mail in mailoutbox]) == (["charge", "refund"], [REFUNDED])


def test_an_order_that_an_operator_stops_is_refunded(clock, order):
    clock.advance(hours=1)
    scheduler.stop_job(order.job_id)
    clock.advance()
    assert (Order.objects.get().status, money(order)) == ("cancelled", ["charge", "refund"])
    assert scheduler.get_job(order.job_id).status == "cancelled"


def test_an_order_whose_workflow_was_deleted_takes_no_decision(order, admin_client):
    scheduler.delete_job(order.job_id)
    assert press(admin_client, order, "approve") == "error"


def test_a_customer_sees_only_their_own_orders_and_decides_none(clock, order, ada, admin_client, settings):
    settings.CHRONIS = example.CHRONIS
    admin_client.post("/orders/", {"item": "Kettle", "page": uuid.uuid4()})
    page = ada.get("/orders/").text
    assert ["Teapot" in page, "Kettle" in page, "Approve</button>" in page] == [True, False, False]
    assert ada.post(f"/orders/{order.pk}/approve/").status_code == 403
    message = {"name": "decision", "payload": {"approved": True, "by": "admin"}}
    assert ada.post(f"/chronis/schedules/{order.job_id}/send/", message, "application/json").status_code == 404
    admin_client.get(f"/orders/{order.pk}/approve/")
    clock.advance(hours=1)
    assert Order.objects.get(pk=order.pk).status == "waiting"


def test_an_order_with_no_item_starts_nothing(clock, ada):
    assert "Item: This field is required." in ada.post("/orders/", {"item": " ", "page": uuid.uuid4()}).text
    assert (Order.objects.count(), scheduler.query_jobs()) == (0, [])


@pytest.mark.once
def test_the_examples_migrations_match_its_models(db):
    call_command("makemigrations", "appointments", "assistant", "orders", check=True, dry_run=True)


@pytest.mark.once
@pytest.mark.services
def test_the_page_follows_an_order_as_a_real_worker_moves_it_on(site, live_server, admin_user, tmp_path):
    from playwright.sync_api import expect

    site.worker(**example.CHRONIS)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{live_server.url}/orders/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_label("Item").fill("Teapot")
        page.get_by_role("button", name="Place order").click()
        expect(page.locator("#lists")).to_contain_text("waiting for approval", timeout=60_000)
        page.screenshot(path=tmp_path / "orders.png")
        page.get_by_role("button", name="Approve").click()
        expect(page.locator("#lists")).to_contain_text("Approved and shipped", timeout=60_000)
