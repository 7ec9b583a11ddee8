"""The forms stand where a model would: they make the same tool calls."""

from datetime import UTC, datetime, timedelta
from functools import wraps

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.db import transaction
from django.db.models import Count, F, Max
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from example_project.assistant.forms import ReminderForm
from example_project.assistant.models import Notice
from example_project.assistant.reminders import owner_for, tools_for

NEVER = datetime.max.replace(tzinfo=UTC)
GRACE = timedelta(seconds=10)  # A running worker has delivered a reminder by then.
MOST_NOTICES = 50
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
    """The notice comes back as a reminder of its own. `snooze_schedule` would move the series that it came from."""
    tools, key = tools_for(request), f"snooze-{notice_id}"
    if notice := _notices(request).filter(pk=notice_id).first():
        reply = tools.call("create_schedule", {"title": notice.title, "delay": "10m", "key": key})
        _tell(request, reply)
        if reply["ok"]:
            _dismiss(request, notice_id)
    elif (reply := tools.call("get_schedule", {"id": key}))["ok"] and reply["schedule"]["next_times"]:
        _tell(request, reply)  # A second click.
    else:
        messages.error(request, "That notice is no longer open, so nothing was snoozed.")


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
    now = datetime.fromisoformat(reply["now"])
    upcoming = [_upcoming(each, now) for each in reply.get("schedules", [])]
    upcoming.sort(key=lambda each: each["next_time"] or NEVER)
    # One row for each reminder, so that a frequent one cannot crowd the others out.
    reminders = _notices(request).values("rule_id").annotate(latest=Max("pk"), times=Count("pk"))
    times = dict(reminders.order_by("-latest").values_list("latest", "times")[:MOST_NOTICES])
    notices = [(each, times[each.pk]) for each in Notice.objects.filter(pk__in=times).order_by("-scheduled_for")]
    return {"reply": reply, "upcoming": upcoming, "notices": notices, "older": reminders.count() - len(times)}


def _upcoming(schedule, now):
    next_time = datetime.fromisoformat(schedule["next_times"][0]) if schedule["next_times"] else None
    skips = schedule.get("skips", [])
    has_many_skips = isinstance(skips, str)  # The tool's list leaves them out then.
    spans = [] if has_many_skips else [[datetime.fromisoformat(each[end]) for end in ("at", "until")] for each in skips]
    return {
        **schedule,
        "next_time": next_time,
        "is_overdue": next_time is not None and next_time < now - GRACE,
        "skips": [(start, end if end - start >= timedelta(minutes=1) else None) for start, end in spans if end >= now],
        "has_many_skips": has_many_skips,
    }


def _tell(request, reply):
    if not reply["ok"]:
        messages.error(request, REFUSALS.get(reply["error"]["code"], reply["error"]["message"]))
        return
    wait = reply["schedule"].get("next_in")
    state = f"due in {wait}" if wait and wait != "due now" else wait or reply["schedule"]["status"]
    messages.success(request, f"“{reply['schedule']['title']}” is {state}.")
