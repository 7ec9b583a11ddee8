"""The entries in the log of Django's admin that are about an owner's schedules."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.db import router
from django.db.models import QuerySet

from django_chronis.engine.prune import BATCH
from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller


def owner_note(owner: str | None) -> str:
    """The message of the entry for a deleted schedule. Once its row is gone, nothing else says whose it was."""
    return "" if owner is None else f"Owner: {owner}"


def delete_entries(caller: Caller, models: list[str], keys: Iterable[object]) -> None:
    _delete(caller, "object_id", set(map(str, keys)), content_type__model__in=models)


def delete_noted_entries(caller: Caller, owner: str) -> None:
    _delete(caller, "change_message", {owner_note(owner)})


def _delete(caller: Caller, column: str, wanted: set[str], **filters: object) -> None:
    if (log := _log(caller)) is None:
        return
    found = log.filter(content_type__app_label="django_chronis", **filters, **{f"{column}__in": wanted})
    # Compared again, since MySQL ignores case in Django's own columns.
    keys = [key for key, text in found.order_by().values_list("pk", column) if text in wanted]
    for start in range(0, len(keys), BATCH):
        log.filter(pk__in=keys[start : start + BATCH]).delete()


def _log(caller: Caller) -> QuerySet[Any] | None:
    """None unless the site has an admin, and this is the store that it shows."""
    if caller.store.private or not apps.is_installed("django.contrib.admin"):
        return None
    if caller.store.alias != (caller.settings.database or router.db_for_write(Schedule)):
        return None
    model = apps.get_model("admin", "LogEntry")
    entries: QuerySet[Any] = model._base_manager.using(router.db_for_write(model))
    return entries
