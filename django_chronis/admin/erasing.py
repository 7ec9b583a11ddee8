"""Erasing an owner from their page. It writes nothing to the admin's log, which would name them again."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_chronis import operations
from django_chronis.admin.once import Once
from django_chronis.admin.visit import OF_KIND, Visit
from django_chronis.models import Change


def may_erase(visit: Visit) -> bool:
    """It deletes jobs and rules alike, and shows them first."""
    return all(visit.may(verb, kind) for verb in ("view", "delete") for kind in OF_KIND)


def what_goes(visit: Visit, name: str) -> list[tuple[str, int]]:
    owned = visit.store.schedules.filter(owner=name)
    return [
        (_("Jobs"), owned.filter(OF_KIND["job"]).count()),
        (_("Rules"), owned.filter(OF_KIND["rule"]).count()),
        (_("Runs"), visit.store.runs.filter(schedule__owner=name).count()),
        (_("Changes"), visit.store.all(Change).filter(schedule__owner=name).count()),
        (_("Tasks"), visit.store.runs.alone().filter(owner=name).count()),
    ]


def erase(visit: Visit, name: str) -> HttpResponse:
    owned, is_first = visit.store.schedules.filter(owner=name), False

    def accept() -> int:
        nonlocal is_first
        is_first = True
        return owned.count()

    # Erasing takes many short transactions, so it cannot share the one that notes the form as sent.
    count = Once(visit).do(accept)
    if is_first:
        count = operations.delete_owner(visit.caller, name)
    elif owned.exists():
        left = _("These schedules are still being erased, or were left or made since. Erase them if they stay.")
        messages.warning(visit.request, left)
        return HttpResponseRedirect(visit.url("owner_change", name))
    told = ngettext("Erased the owner and %d schedule.", "Erased the owner and %d schedules.", count)
    messages.success(visit.request, told % count)
    return HttpResponseRedirect(visit.url("owner_changelist"))
