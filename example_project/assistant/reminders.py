"""The two ends of the loop: the tools that make a user's reminders, and the adapter that delivers them."""

from django_chronis import AgentTools
from example_project.assistant.models import Notice


def owner_for(request):
    return f"user:{request.user.pk}"


def tools_for(request):
    return AgentTools(owner=owner_for(request), namespace="assistant")


def deliver(event):
    # An event can be delivered twice. Its rule and slot identify it, whether it is a fire or a miss.
    Notice.objects.get_or_create(
        rule_id=event["rule_id"],
        scheduled_for=event["scheduled_for"],
        defaults={"owner": event.get("owner", ""), "title": event["title"], "late": event["type"] != "scheduler.fire"},
    )
