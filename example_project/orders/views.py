from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.db import transaction
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from django_chronis import InvalidJobStateError, JobNotFoundError, scheduler
from django_chronis.admin import schedule_url
from example_project.assistant.reminders import owner_for
from example_project.orders.forms import OrderForm
from example_project.orders.models import Order

MAY_DECIDE = "orders.change_order"


@never_cache
@login_required
def home(request):
    form = OrderForm(request.POST or None)
    if not form.is_valid():
        return render(request, "orders/home.html", {"form": form, **_orders(request)})
    with transaction.atomic():  # The order and its workflow are stored together, or neither is.
        order, is_new = Order.objects.get_or_create(customer=request.user, **form.cleaned_data)
        if is_new:
            scheduler.once().config(job_id=order.job_id, owner=owner_for(request)).run("fulfil_order", order.pk)
    messages.success(request, f"Order {order.pk} is placed.")
    return redirect("orders:home")


@never_cache
@login_required
def order_list(request):
    """What the page fetches to stay current."""
    return render(request, "orders/list.html", _orders(request))


@login_required
@permission_required(MAY_DECIDE, raise_exception=True)
def decide(request, pk, approved):
    order = get_object_or_404(Order, pk=pk)
    if request.method != "POST":  # As after signing in again.
        messages.error(request, "Nothing was decided. Press the button again.")
    elif order.is_undecided and _send(order, {"approved": approved, "by": request.user.get_username()}):
        messages.success(request, f"Your {'approval' if approved else 'refusal'} of order {pk} was sent.")
    else:
        messages.error(request, f"Order {pk} no longer waits for a decision, so nothing was done.")
    return redirect("orders:home")


def _send(order, decision):
    try:
        return scheduler.send(order.job_id, "decision", decision, key="decision")  # The key lets only the first in.
    except (InvalidJobStateError, JobNotFoundError):
        return False


def _orders(request):
    orders = Order.objects.select_related("customer").order_by("-pk")
    if not request.user.has_perm(MAY_DECIDE):
        orders = orders.filter(customer=request.user)
    return {"orders": [(order, schedule_url(order.job_id)) for order in orders]}
