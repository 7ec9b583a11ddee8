"""What runs inside a child process. It imports only what the worker's registry names, never a stored string."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import django
from django.conf import settings

from django_chronis.context import in_child_process
from django_chronis.executors import capture
from django_chronis.executors.calls import Call, as_request, perform
from django_chronis.executors.outcome import SUCCEEDED, Outcome


def serve(descriptor: int) -> None:
    in_child_process.set()
    os.set_inheritable(descriptor, False)
    # A service manager may signal every process at once. When to stop a job is for the worker to decide.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    pipe: Connection[Any, Any] = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        _set_up(pipe.recv())
        pipe.send_bytes(b"")
        while True:
            address, args, kwargs, run = pipe.recv()
            outcome = as_request(perform, Call(partial(_import_and_call, address), args, kwargs, run))
            for stream in sys.stdout, sys.stderr:
                with suppress(OSError, ValueError, AttributeError):
                    stream.flush()
            pipe.send_bytes(_reply(outcome))


def _set_up(site: dict[str, Any]) -> None:
    if "module" in site:
        os.environ["DJANGO_SETTINGS_MODULE"] = site["module"]
        for alias, database in settings.DATABASES.items():
            if site["names"].get(alias):
                database["NAME"] = site["names"][alias]
    else:
        settings.configure(**site["values"])
    django.setup()
    capture.install()


def _import_and_call(address: tuple[str, str], /, *args: Any, **kwargs: Any) -> Any:
    module, name = address
    function: Any = reduce(getattr, name.split("."), sys.modules.get(module) or import_module(module))
    return function(*args, **kwargs)


def _reply(outcome: Outcome) -> bytes:
    if outcome is SUCCEEDED:
        return b""
    try:
        exception = pickle.dumps(outcome.exception)
    except Exception:
        exception = b""
    return pickle.dumps((replace(outcome, exception=None), exception))
