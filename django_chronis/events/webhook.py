"""Delivery by HTTP POST, signed as the Standard Webhooks specification says."""

import base64
import hashlib
import hmac
import json
import time
from http import HTTPStatus
from typing import Any

from django.utils.http import parse_http_date_safe

from django_chronis.alert_settings import URL_FORM, is_http_url
from django_chronis.events.refusal import DeliveryRefused

SHORTEST_KEY = 24  # In bytes, as the specification asks. A shorter one works, with a warning.

_OVERLOADED = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class Webhook:
    def __init__(self, url: object, secret: object, timeout: object) -> None:
        """Raises ValueError. Its message holds neither the URL nor the secret: both can be credentials."""
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout <= 3600:
            raise ValueError(f"its TIMEOUT is {timeout!r}. Make it a number of seconds, at most 3600.")
        self._url, self._timeout, self._keys = _url(url), timeout, signing_keys(secret)

    def deliver(self, event: dict[str, Any]) -> None:
        from django_chronis.events import http  # Late: the system checks make a Webhook for every command.

        body, message_id, timestamp = json.dumps(event).encode(), _message_id(event), int(time.time())
        signatures = (hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256") for key in self._keys)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": " ".join(f"v1,{base64.b64encode(each).decode()}" for each in signatures),
        }
        try:
            answer = http.request("POST", self._url, timeout=self._timeout, headers=headers, content=body)
        except http.NoAnswer as cause:
            raise DeliveryRefused(f"The webhook did not answer: {cause}") from None
        if not answer.is_success:
            raise DeliveryRefused(
                f"The webhook answered {answer.status_code}.",
                wait=_seconds(answer.headers.get("Retry-After", "")),
                final=answer.status_code == HTTPStatus.GONE,
                overloaded=answer.status_code in _OVERLOADED,
            )


def signing_keys(secret: object) -> list[bytes]:
    """Of one secret, or of a list of them. Raises ValueError."""
    return [_key(each) for each in (secret if isinstance(secret, list | tuple) and secret else [secret])]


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
        raise ValueError(
            "its SECRET must be 'whsec_' and a base64 key, such as `openssl rand -base64 32` prints, "
            "or a list of those."
        )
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
