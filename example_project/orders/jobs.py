"""An order's workflow. It runs again from the top after each wait, so all that reads or writes stands in a step."""

import logging

from django_chronis import current_run, scheduler
from django_chronis.workflows import Cancelled, receive, sleep, step
from example_project.orders.models import Order

logger = logging.getLogger(__name__)


@scheduler.function("fulfil_order")
def fulfil_order(pk):
    payment = charge(pk)
    set_status(pk, "waiting")
    try:
        decision = receive("decision", timeout="7d")
    except TimeoutError:
        return call_off(pk, payment, "expired")
    except Cancelled:  # An operator has stopped it.
        call_off(pk, payment, "cancelled")
        raise
    if not decision["approved"]:
        return call_off(pk, payment, "refused", decision["by"])
    set_status(pk, "shipped", decision["by"])
    email_customer(pk, "It is on its way.")
    sleep("3d")
    email_customer(pk, "How do you like it?")
    return "shipped"


def call_off(pk, payment, status, by=""):
    refund(payment)
    set_status(pk, status, by)
    email_customer(pk, "It was called off, and your money is refunded.")
    return status


@step(retry=3)
def charge(pk):
    """A real site would give its payment provider this key, which is the same at each try."""
    key = current_run().step_id
    logger.info("Charged order %s under the key %s.", pk, key)
    return key


@step(retry=3)
def refund(payment):
    logger.info("Refunded the payment %s.", payment)


@step(atomic=True)
def set_status(pk, status, by=""):
    Order.objects.filter(pk=pk).update(status=status, decided_by=by)


@step(retry=3)
def email_customer(pk, text):
    order = Order.objects.get(pk=pk)
    if not order.customer.email:
        return "Not sent: the customer has no email address."
    order.customer.email_user(f"Your order {order.pk}", f"{order.item}: {text}")
    return "Sent."
