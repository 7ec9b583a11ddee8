"""Single values as HTML. Everything that goes in is escaped."""

import json
from datetime import datetime

from django.utils import timezone
from django.utils.formats import date_format, number_format
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_chronis.admin.console.labels import STATUSES, TONES
from django_chronis.timing import describe_duration

NOTHING = "\N{EN DASH}"


def badge(status: str) -> SafeString:
    return format_html(
        '<span class="chronis-badge chronis-{}">{}</span>', TONES.get(status, "idle"), STATUSES.get(status, status)
    )


def link(url: str | None, text: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text) if url else format_html("{}", text)


def button(url: str, text: object, *, at: str | None = None) -> SafeString:
    """Posts the page's one empty form, so that it works without a script and inside a table."""
    sent = format_html(' name="at" value="{}"', at) if at else ""
    return format_html(
        '<button class="chronis-button" form="chronis-post" formaction="{}"{}>{}</button>', url, sent, text
    )


def stacked(main: object, *notes: object) -> SafeString:
    return format_html("{}{}", main, format_html_join("", "<small>{}</small>", [(each,) for each in notes if each]))


def brief(text: str | None, length: int = 160) -> str:
    text = text or ""
    return text if len(text) <= length else Truncator(text[: 2 * length]).chars(length)


def code(text: str | None) -> SafeString | None:
    return format_html("<code>{}</code>", text) if text else None


def pretty_json(text: str | None) -> str:
    """Damaged JSON comes back as it is stored."""
    try:
        return json_text(json.loads(text or ""))
    except (ValueError, RecursionError):
        return text or ""


def json_text(value: object) -> str:
    # A job's result can hold a lone surrogate, which a page cannot.
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()


def relative(moment: datetime, now: datetime) -> str:
    first, last = sorted((moment, now))
    seconds = round((last - first).total_seconds())
    if not seconds:
        return _("now")
    span = ngettext("%d second", "%d seconds", seconds) % seconds if seconds < 60 else timesince(first, last)
    return (_("in %s") if moment > now else _("%s ago")) % span


def clock_time(local: datetime) -> str:
    """In the zone that the value is in."""
    # Translators: a date format, as for Django's `date` filter.
    return date_format(local, _("D j M Y, H:i:s T") if local.second else _("D j M Y, H:i T"))


def when(moment: datetime | None, now: datetime, local: datetime | None = None) -> str:
    """How far off it is, over the time itself: `local` if given, else in the reader's zone."""
    if moment is None:
        return NOTHING
    return format_html(
        '<time datetime="{}">{}</time>',
        moment.isoformat(),
        stacked(relative(moment, now), clock_time(local or timezone.localtime(moment))),
    )


def figure(number: int) -> str:
    return number_format(number, force_grouping=True)


def length(seconds: float) -> str:
    if seconds < 1:
        return _("%d ms") % round(max(seconds, 0) * 1000)
    return _("%.1f s") % seconds if seconds < 60 else describe_duration(round(seconds))


def between(start: datetime | None, end: datetime | None) -> str:
    return length((end - start).total_seconds()) if start and end else NOTHING
