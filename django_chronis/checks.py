"""System checks on the settings and on the jobs that the code declares."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib.util import find_spec

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from django_chronis.api.polling import scheduler
from django_chronis.conf import Settings, problems, site_settings
from django_chronis.errors import SchedulerError
from django_chronis.events.adapters import load_adapters, with_short_keys
from django_chronis.locks import refuse_coroutines
from django_chronis.operations import Caller
from django_chronis.schedules.definition import draft_with_slot


def check_site() -> list[checks.CheckMessage]:
    if found := problems(getattr(settings, "CHRONIS", {})):
        return [_error(2, problem) for problem in found]
    messages = [*_check_paths(site_settings()), *_check_adapters(site_settings()), *_check_tenants()]
    try:
        caller = scheduler.gateway.caller(name="code")
    except ImproperlyConfigured as error:
        return [*messages, _error(5, str(error))]
    return [*messages, *_check_declarations(caller)]


def _check_paths(chronis: Settings) -> Iterator[checks.CheckMessage]:
    paths = [(name, getattr(chronis, name)) for name in ("on_success", "on_failure", "lock", "owner_for_request")]
    listed = [(name, path) for name in ("middleware", "context") for path in getattr(chronis, name)]
    for name, path in paths + listed:
        if path:
            named = f"CHRONIS[{name.upper()!r}] {'has' if (name, path) in listed else 'is'} {path!r}"
            try:
                found = import_string(path)
            except (ImportError, TypeError, ValueError) as error:  # The last two: a path that starts with a dot.
                yield _error(3, f"{named}, which cannot be imported: {error}")
            else:
                if not callable(found) and not (name == "lock" and hasattr(found, "acquire")):
                    yield _error(3, f"{named}, which cannot be called.")
                elif name == "lock":
                    try:
                        refuse_coroutines(found)
                    except SchedulerError as error:
                        yield _error(3, f"{named}. {error}")
    for extra, package in ("sentry", "sentry_sdk"), ("opentelemetry", "opentelemetry"):
        if f"django_chronis.middleware.{extra}" in chronis.middleware and find_spec(package) is None:
            yield _error(3, f"The {extra} middleware needs a package. Install 'django-chronis[{extra}]'.")


def _check_adapters(chronis: Settings) -> Iterator[checks.CheckMessage]:
    try:
        adapters = load_adapters(chronis.adapters)
    except ImproperlyConfigured as error:
        yield _error(4, str(error))
        return
    for adapter in adapters:
        if first := next((route for route in adapter.route.after if route.takes_all), None):
            yield checks.Warning(
                f"The adapter {adapter.route.adapter!r} gets no rules: {first.adapter!r} comes first and takes all.",
                hint="Put the adapter with no NAMESPACES or TARGETS last.",
                id="django_chronis.W001",
            )
    for name in with_short_keys(chronis.adapters):
        yield checks.Warning(
            f"The adapter {name!r} has a SECRET whose key is under 24 bytes, the least that Standard Webhooks allows.",
            hint='Make another with: echo "whsec_$(openssl rand -base64 32)"',
            id="django_chronis.W002",
        )


def _check_tenants() -> Iterator[checks.CheckMessage]:
    """Workers look only in the public schema, and a tenant's own tables would hide those from its requests."""
    if not apps.is_installed("django_tenants"):
        return
    if getattr(settings, "HAS_MULTI_TYPE_TENANTS", False):
        lists = {
            name: (f"TENANT_TYPES[{name!r}]['APPS']", each.get("APPS", ()))
            for name, each in getattr(settings, "TENANT_TYPES", {}).items()
        }
        shared, shared_apps = lists.pop(getattr(settings, "PUBLIC_SCHEMA_NAME", "public"))
        tenants = dict(lists.values())
    else:
        shared, shared_apps = "SHARED_APPS", getattr(settings, "SHARED_APPS", ())
        tenants = {"TENANT_APPS": getattr(settings, "TENANT_APPS", ())}
    ours = {"django_chronis", "django_chronis.apps.ChronisConfig"}
    for name in (name for name, listed in tenants.items() if ours.intersection(listed)):
        message = (
            f"django_chronis is in {name}, so a tenant's jobs are stored in its own schema, where no worker looks. "
            f"Put it in {shared} only."
        )
        # If it is shared too, the jobs that are made in the public schema do run.
        yield (
            checks.Warning(message, id="django_chronis.W003") if ours.intersection(shared_apps) else _error(9, message)
        )


def _check_declarations(caller: Caller) -> Iterator[checks.CheckMessage]:
    quiet = replace(caller, warn=lambda message: None)
    for declaration in caller.registry.declarations.values():
        try:
            # Not `build`: a job whose end has come must not stop the site from starting.
            draft_with_slot(quiet, declaration.fields, datetime.now(UTC))
        except SchedulerError as error:
            yield _error(6, f"The job declared in {declaration.source} is invalid: {error}")
            continue
        try:
            draft_with_slot(quiet, declaration.fields, datetime.now(UTC), new=True)
        except SchedulerError as error:
            message = f"The job declared in {declaration.source} runs only if it is stored already: {error}"
            yield checks.Warning(message, id="django_chronis.W004")


def _error(number: int, message: str) -> checks.Error:
    return checks.Error(message, id=f"django_chronis.E{number:03}")
