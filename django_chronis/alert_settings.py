"""The ALERTS setting."""

from collections.abc import Mapping
from contextlib import suppress
from email.utils import parseaddr
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from django_chronis.errors import shown

KEYS = ("EMAIL", "ADAPTER", "HEARTBEAT_URL", "SITE_URL")


def sends_alerts(alerts: Mapping[str, Any]) -> bool:
    return bool(alerts.get("EMAIL") or alerts.get("ADAPTER"))


def site_sends_alerts() -> bool:
    """Without checking the whole of CHRONIS, which costs too much inside a transaction."""
    return sends_alerts(getattr(settings, "CHRONIS", {}).get("ALERTS", {}))


def alert_problem(key: str, value: object, adapters: object) -> str | None:
    """What is wrong with the value of a known key, if anything."""
    where = f"CHRONIS['ALERTS'][{key!r}]"
    if value is None or value == "":  # As from an environment variable that is not set.
        return None
    if key == "EMAIL":
        is_right = isinstance(value, list | tuple) and all(map(_is_address, value))
        return None if is_right else f"{where} is {shown(value)}. Make it a list such as ['ops@example.com']."
    if key == "ADAPTER":
        if not (isinstance(value, str) and isinstance(adapters, Mapping) and value in adapters):
            return f"{where} is {shown(value)}. Make it the name of one of CHRONIS['ADAPTERS']."
        prints = isinstance(adapters[value], Mapping) and adapters[value].get("BACKEND") == "stdout"
        return (
            f"{where} is {shown(value)}, but not every worker has a stdout. Name another adapter." if prints else None
        )
    # The value is not quoted: a heartbeat's address is a credential.
    return None if is_http_url(value) else f"{where} must be {URL_FORM}."


URL_FORM = "a percent-encoded http:// or https:// address, with a host and no login"


def is_http_url(url: object) -> bool:
    text = url.strip() if isinstance(url, str) else ""
    with suppress(ValueError):
        parts = urlsplit(text)
        plain = text.isascii() and text.isprintable() and " " not in text
        has_host = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        return bool(plain and has_host and parts.scheme in ("http", "https"))
    return False


def _is_address(text: object) -> bool:
    if not isinstance(text, str) or not text.isprintable() or text.count("@") != 1:
        return False
    return all(parseaddr(text)[1].partition("@"))
