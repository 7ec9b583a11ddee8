"""The forms stand where a model would: they make the same tool calls."""

from datetime import UTC, datetime
from functools import wraps

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.db import transaction
from django.db.models import F
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from example_project.assistant.forms import ReminderForm
from example_project.assistant.models import Notice
from example_project.assistant.reminders import owner_for, tools_for

NEVER = datetime.max.replace(tzinfo=UTC)
REFUSALS = {"not_found": "That reminder no longer exists.", "wrong_state": "That reminder has already ended."}


def action(view):
    """A button's view. It leads back to the page, unless it returns a response of its own."""

    @wraps(view)
    def guarded(request, **kwargs):
        if request.method != "POST":
            return redirect("assistant:home")
        if not request.user.is_authenticated:
            messages.error(request, "You had been signed out, so nothing was done. Sign in and try again.")
            return redirect_to_login(reverse("assistant:home"))
        with transaction.atomic():
            # Locks the user's row, so that the second click of two sees what the first did.
            get_user_model().objects.filter(pk=request.user.pk).update(last_login=F("last_login"))
            return view(request, **kwargs) or redirect("assistant:home")

    return guarded


@csrf_exempt  # LoginView checks the token itself. A second click carries one that the first has made void.
def sign_in(request):
    if request.user.is_authenticated:
        return redirect("assistant:home")
    return LoginView.as_view(template_name="assistant/sign_in.html", next_page="assistant:home")(request)


@never_cache
@login_required
def home(request):
    return _page(request, ReminderForm())


@never_cache
@login_required
def lists(request):
    """What the page fetches to stay current. It leaves the messages for the page that they are meant for."""
    return render(request, "assistant/lists.html", _lists(request))


@action
def create(request):
    form, tools = ReminderForm(request.POST), tools_for(request)
    if form.is_valid():
        arguments = form.arguments()
        # `create_schedule` knows a key only until its reminder has ended, while `get_schedule` still finds it.
        reply = tools.call("get_schedule", {"id": arguments["key"]})
        if not reply["ok"] and reply["error"]["code"] == "not_found":
            reply = tools.call("create_schedule", arguments)
        if reply["ok"]:
            return _tell(request, reply)
        form.refuse(reply)
    return _page(request, form)


@action
def snooze(request, notice_id):
    notice = Notice.objects.filter(owner=owner_for(request), pk=notice_id).first()
    if notice is None:
        messages.error(request, REFUSALS["not_found"])
    elif notice.dismissed:
        _tell(request, tools_for(request).call("get_schedule", {"id": notice.rule_id}))
    else:
        reply = tools_for(request).call("snooze_schedule", {"id": notice.rule_id, "delay": "10m"})
        _tell(request, reply)
        if reply["ok"]:
            _dismiss(request, notice_id)


@action
def cancel(request, rule_id):
    _tell(request, tools_for(request).call("cancel_schedule", {"id": rule_id}))


@action
def dismiss(request, notice_id):
    _dismiss(request, notice_id)


def _notices(request):
    return Notice.objects.filter(owner=owner_for(request), dismissed=False)


def _dismiss(request, notice_id):
    """Its reminder's earlier notices go too, but not a later one, which the user may not have seen."""
    if notice := _notices(request).filter(pk=notice_id).first():
        _notices(request).filter(rule_id=notice.rule_id, pk__lte=notice_id).update(dismissed=True)


def _page(request, form):
    return render(request, "assistant/home.html", {"form": form, **_lists(request)})


def _lists(request):
    reply = tools_for(request).call("list_schedules")
    upcoming = [
        {**each, "next_time": datetime.fromisoformat(each["next_times"][0]) if each["next_times"] else None}
        for each in reply.get("schedules", [])
    ]
    upcoming.sort(key=lambda each: each["next_time"] or NEVER)
    return {"reply": reply, "upcoming": upcoming, "notices": _notices(request).order_by("-scheduled_for")[:50]}


def _tell(request, reply):
    if not reply["ok"]:
        messages.error(request, REFUSALS.get(reply["error"]["code"], reply["error"]["message"]))
        return
    wait = reply["schedule"].get("next_in")
    state = f"due in {wait}" if wait and wait != "due now" else wait or reply["schedule"]["status"]
    messages.success(request, f"“{reply['schedule']['title']}” is {state}.")
