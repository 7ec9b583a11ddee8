"""What becomes of a form that is sent after the login has ended."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy
from django.utils.translation import gettext as _

from django_chronis.admin.console.visit import is_from_script


def returning_after_login(site: AdminSite, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Django would come back to the address that was posted to, which for a button is not a page."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST" or is_from_script(request) or site.has_permission(request):
            return view(request, *args, **kwargs)
        if request.POST.keys() - {"csrfmiddlewaretoken"}:
            told = _("You had been signed out, so nothing was done, and what you entered is lost. Enter it again.")
        else:
            told = _("You had been signed out, so nothing was done. Try again once you are signed in.")
        messages.warning(request, told)
        return redirect_to_login(_page_of(request), reverse("admin:login", current_app=site.name))

    vars(guarded)["login_url"] = reverse_lazy("admin:login", current_app=site.name)  # For LoginRequiredMiddleware.
    return guarded


def _page_of(request: HttpRequest) -> str:
    """The login page checks that it is safe to go to. If the browser does not say, a button's address leads back."""
    with suppress(ValueError):
        page = urlsplit(request.headers.get("Referer", ""))
        if page.netloc == request.get_host():
            return page._replace(scheme="", netloc="").geturl()
    return request.get_full_path()
