"""The forms stand where a model would: they make the same tool calls, and show the same replies."""

from datetime import datetime

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from example_project.assistant.models import Notice
from example_project.assistant.reminders import owner_for, tools_for


@login_required
def home(request):
    reply = tools_for(request).call("list_schedules")
    upcoming = [
        {**each, "next_time": datetime.fromisoformat(each["next_times"][0]) if each["next_times"] else None}
        for each in reply.get("schedules", [])
    ]
    notices = _notices(request).order_by("-scheduled_for")[:50]
    return render(request, "assistant/home.html", {"reply": reply, "upcoming": upcoming, "notices": notices})


@login_required
@require_POST
def create(request):
    form = request.POST
    _call(request, "create_schedule", {"title": form.get("title"), form.get("kind", "delay"): form.get("when")})
    return redirect("assistant:home")


@login_required
@require_POST
def snooze(request, rule_id):
    if _call(request, "snooze_schedule", {"id": rule_id, "delay": "10m"}):
        return dismiss(request, rule_id)
    return redirect("assistant:home")


@login_required
@require_POST
def cancel(request, rule_id):
    _call(request, "cancel_schedule", {"id": rule_id})
    return redirect("assistant:home")


@login_required
@require_POST
def dismiss(request, rule_id):
    _notices(request).filter(rule_id=rule_id).update(dismissed=True)
    return redirect("assistant:home")


def _notices(request):
    return Notice.objects.filter(owner=owner_for(request), dismissed=False)


def _call(request, tool, arguments):
    reply = tools_for(request).call(tool, arguments)
    if not reply["ok"]:
        messages.error(request, reply["error"]["message"])
    elif wait := reply["schedule"].get("next_in"):
        messages.success(request, f"“{reply['schedule']['title']}” is due in {wait}.")
    else:
        messages.success(request, f"“{reply['schedule']['title']}” is {reply['schedule']['status']}.")
    return reply["ok"]
