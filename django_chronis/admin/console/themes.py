"""What django-unfold and Grappelli need. They replace the admin's templates, and so the console's frame."""

from django import forms
from django.apps import apps
from django.contrib.admin.helpers import ActionForm
from django.utils.module_loading import import_string


def installed() -> str | None:
    return next((name for name in ("unfold", "grappelli") if apps.is_installed(name)), None)


def action_form() -> type[forms.Form]:
    """Unfold shows the button that runs an action only once its own form says that one is chosen."""
    form: type[forms.Form] = import_string("unfold.forms.ActionForm") if installed() == "unfold" else ActionForm
    return form
