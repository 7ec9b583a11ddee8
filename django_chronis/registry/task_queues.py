"""Recognising Celery and django.tasks tasks, without importing either.

Celery's decorators return a proxy, and any look at it (an attribute, `==`, even `isinstance`) finalizes the app and
reads its settings. Tasks are registered while Django starts, which is too early: `on_after_finalize` handlers that
are connected later would never be called. So registration reads only what the proxy was made from.

Celery has no public way to do that, nor to ask for the current app without making a default one. `_promise` and
`_current_app` are the only readers of its internals, and each falls back on the public way if they have changed.
"""

import inspect
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from django_chronis.registry.annotations import signature_of


def is_task(function: object) -> bool:
    """Whether this is a Celery or django.tasks task, which cannot simply be called."""
    return is_celery_task(function) or is_django_task(function)


def is_django_task(function: object) -> bool:
    return hasattr(type(function), "enqueue") and hasattr(function, "module_path")


def is_own_task(function: Any) -> bool:
    """Whether this is a django.tasks task whose backend is ours."""
    return is_django_task(function) and hasattr(function.get_backend(), "job_options")


def is_celery_task(function: object) -> bool:
    return _is_proxy(function) or hasattr(type(function), "apply_async")


def task_name(task: Any) -> str:
    """The name by which its own queue knows it."""
    if not is_celery_task(task):
        return str(task.module_path)
    return str((_is_proxy(task) and _promised_name(task)) or task.name)


def same_callable(one: Any, other: Any) -> bool:
    """`==`, which looks at a proxy only when the names leave the answer open."""
    if one is other:
        return True
    if _is_proxy(one) or _is_proxy(other):
        if not (is_task(one) and is_task(other) and task_name(one) == task_name(other)):
            return False
        # Celery gives a second function of the same name the first one's task, so `==` would say yes.
        first, second = _promise(one), _promise(other)
        return not (first and second and first[1] is not second[1]) and bool(one == other)
    return bool(one == other)


def task_signature(task: Any) -> inspect.Signature:
    """The arguments that a job may give the task. Raises ValueError if they cannot be known."""
    if not is_celery_task(task):
        return signature_of(partial(task.func, None) if task.takes_context else task.func)
    if isinstance(task, dict):
        raise ValueError("A Celery signature, such as task.s(1), brings arguments of its own.")
    return signature_of(task.run)


def why_celery_cannot_send(task: Any, args: list[Any], kwargs: dict[str, Any]) -> str | None:
    """None if the task's serializer takes the arguments. Celery's JSON has no timedelta, unless a site adds it."""
    serializer = _serializer_of(task)
    serialization = import_module("kombu.serialization")
    try:
        serialization.dumps((args, kwargs), serializer=serializer)
    except Exception as error:
        return str(error)
    return None


def _serializer_of(task: Any) -> Any:
    """A signature may choose its own, and may name a task that only another program has."""
    if not isinstance(task, dict):
        return task.serializer
    signature: Any = task
    known = signature.app.tasks.get(signature.task)
    return signature.options.get("serializer") or (known.serializer if known else signature.app.conf.task_serializer)


def share_celery_app(task: object) -> None:
    """Let other threads find the Celery app that is current in this one, as Celery itself does in a Django site.

    A `shared_task` belongs to the calling thread's app. In a plain script a worker's threads have none, and Celery
    would give them an unconfigured one that publishes to another broker.
    """
    if _is_proxy(task) and (current := _current_app()) is not None:
        default = sys.modules["celery.app"].default_app  # A proxy, which is false while there is none.
        if not default or (default.main == "default" and not default.configured):
            current.set_default()


def current_celery_app() -> Any:
    """None unless the site has imported Celery and made an app."""
    return _current_app() if "celery.app" in sys.modules else None


def _current_app() -> Any:
    """None if there is no app yet."""
    apps = sys.modules["celery.app"]
    if not apps.default_app:
        # Asked in public, Celery would make an empty default app, which a Django site's own app does not replace.
        with suppress(AttributeError, KeyError):
            return sys.modules["celery._state"]._tls.current_app
    return apps.app_or_default()


def _is_proxy(function: object) -> bool:
    return type(function).__module__ == "celery.local"


def _promise(proxy: object) -> tuple[Any, Any, str | None] | None:
    """Its app, function and given name. None once it has been resolved, or if Celery has changed how it makes one."""
    try:
        maker = object.__getattribute__(proxy, "_Proxy__local")
        if inspect.ismethod(maker):  # @app.task
            app: Any = maker.__self__
            (function,) = object.__getattribute__(proxy, "_Proxy__args")
            name = object.__getattribute__(proxy, "_Proxy__kwargs").get("name")
        else:  # @shared_task
            made_from = inspect.getclosurevars(maker).nonlocals
            app, function, name = _current_app(), made_from["fun"], made_from["name"]
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return app, function, name


def _promised_name(proxy: object) -> str | None:
    if (promise := _promise(proxy)) is None:
        return None
    app, function, name = promise
    module, short = function.__module__, function.__name__
    return str(name or (f"{module}.{short}" if app is None else app.gen_task_name(short, module)))
