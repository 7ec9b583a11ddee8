"""Delivery by HTTP POST, signed as the Standard Webhooks specification says."""

import base64
import hashlib
import hmac
import json
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from typing import Any

from django.utils.http import parse_http_date_safe

from django_chronis.alert_settings import URL_FORM, is_http_url
from django_chronis.events.refusal import DeliveryRefused


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Webhook:
    def __init__(self, url: object, secret: object, timeout: object) -> None:
        """Raises ValueError. Its message holds neither the URL nor the secret: both can be credentials."""
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout <= 3600:
            raise ValueError(f"its TIMEOUT is {timeout!r}. Make it a number of seconds, at most 3600.")
        self._url, self._timeout, self._key = _url(url), timeout, _key(secret)
        self._opener = urllib.request.build_opener(_NoRedirects)

    def deliver(self, event: dict[str, Any]) -> None:
        body, message_id, timestamp = json.dumps(event).encode(), _message_id(event), int(time.time())
        signature = hmac.digest(self._key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "django-chronis",
            "webhook-id": message_id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            self._opener.open(urllib.request.Request(self._url, body, headers), timeout=self._timeout).close()
        except urllib.error.HTTPError as answer:
            with answer:
                wait, final = _seconds(answer.headers.get("Retry-After", "")), answer.code == HTTPStatus.GONE
                raise DeliveryRefused(f"The webhook answered {answer.code}.", wait=wait, final=final) from None


def _url(url: object) -> str:
    """Checked now, since a delivery's error would quote it into the run's log."""
    if not is_http_url(url):
        raise ValueError(f"its URL must be {URL_FORM}.")
    return str(url).strip()


def _key(secret: object) -> bytes:
    text = secret.strip().removeprefix("whsec_") if isinstance(secret, str) else ""
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise ValueError("its SECRET must be 'whsec_' and a base64 key, such as `openssl rand -base64 32` prints.")
    return key


def _message_id(event: dict[str, Any]) -> str:
    """The same for every delivery of one event. A missed event has no run id to use."""
    if "alert_id" in event:
        return str(event["alert_id"])
    identity = f"{event['rule_id']} {event['scheduled_for']}"
    return event.get("run_id") or f"missed_{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    return max((parse_http_date_safe(retry_after) or 0) - time.time(), 0)
