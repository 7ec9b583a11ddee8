"""Delivering an alert with Django's mail."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage

from django_chronis.alerts.alert_event import label


def send_alert(recipients: Sequence[str], event: dict[str, Any]) -> None:
    # A mail reader would decode "=?…?=" in an id, which could then pass for other text.
    subject = " ".join(f"{settings.EMAIL_SUBJECT_PREFIX}{event['title']}".split()).replace("=?", "= ?")
    headers = {"Auto-Submitted": "auto-generated"}
    EmailMessage(subject, _body(event), settings.SERVER_EMAIL, list(recipients), headers=headers).send()


def _body(event: dict[str, Any]) -> str:
    parts = ["\n".join(filter(None, [label(job), job["cause"], job["url"]])) for job in event["jobs"]]
    if (others := event["count"] - len(parts)) > 0:
        parts.append(f"And {others:,} more.")
    return "\n\n".join([f"{event['title']}.", *parts, f"Raised at {event['raised_at']} ({event['alert_id']}).\n"])
