"""What runs inside a child process. It imports only what the worker's registry names, never a stored string."""

import gc
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce
from importlib import import_module
from typing import Any

import django
from django.conf import settings

from django_chronis.conf import site_settings
from django_chronis.errors import JobTimeoutError
from django_chronis.execution.child.pipe import TIMEOUT_SIGNAL, Pipe, SharedCounter, SharedNumber, attempt_label
from django_chronis.execution.child.relay import ChildContext
from django_chronis.execution.current_run import CurrentRun, active_run, context_of, in_child_process, with_context
from django_chronis.execution.forks import flush_output
from django_chronis.execution.invocation import Invocation, as_request, load_middleware, perform
from django_chronis.execution.job_connections import close_expired_connections
from django_chronis.execution.log_capture import install_log_capture
from django_chronis.runs.outcome import SUCCEEDED, Outcome


def serve(descriptor: int, counter_descriptor: int) -> None:
    in_child_process.set()
    os.set_inheritable(descriptor, False)
    # A service manager may signal every process at once. When to stop a job is for the worker to decide.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    signal.signal(TIMEOUT_SIGNAL, _time_out)
    pipe = Pipe(socket.socket(fileno=descriptor))
    os.register_at_fork(after_in_child=pipe.close)  # A fork must neither answer nor hide that the child has died.
    counter = SharedCounter(counter_descriptor)
    os.close(counter_descriptor)
    with suppress(EOFError, ConnectionError):
        _set_up(pickle.loads(pipe.receive()))
        middleware = load_middleware(site_settings().middleware)
        pipe.send(b"")
        while True:
            number, address, args, kwargs, is_task, known, plain_run = pickle.loads(pipe.receive(_while_idle))
            run_id, job_id, slot, *rest = plain_run
            context = ChildContext(pipe, counter, known)
            run = with_context(CurrentRun(run_id, job_id, datetime.fromisoformat(slot), *rest), context)
            counter.write(SharedNumber.BEGUN, number)
            function = partial(_import_and_call, address, is_task)
            reply = _reply(as_request(perform, Invocation(function, args, kwargs, run, is_task, middleware)))
            context.close()
            flush_output()
            pipe.send(attempt_label(run) + reply)


def _time_out(*_: object) -> None:
    """Only inside a job. An async one runs in another thread, and is cancelled as it would be in the worker."""
    if (run := active_run.get()) is None:
        return
    if task := context_of(run).main_task:
        task.get_loop().call_soon_threadsafe(task.cancel)
    else:
        raise JobTimeoutError("The job ran past its timeout.")


def _while_idle() -> bool:
    close_expired_connections()
    return True


def _set_up(site: dict[str, Any]) -> None:
    if "module" in site:
        os.environ["DJANGO_SETTINGS_MODULE"] = site["module"]
        for alias, database in settings.DATABASES.items():
            if site["names"].get(alias):
                database["NAME"] = site["names"][alias]
    else:
        settings.configure(**site["values"])
    django.setup()
    install_log_capture()
    gc.freeze()
    gc.enable()


def _import_and_call(address: tuple[str, str], is_task: bool, /, *args: Any, **kwargs: Any) -> Any:
    module, name = address
    function: Any = reduce(getattr, name.split("."), sys.modules.get(module) or import_module(module))
    if is_task:
        from django_chronis.runs.task_state import task_function  # Late: django.tasks may not be there.

        function = task_function(function)
    return function(*args, **kwargs)


def _reply(outcome: Outcome) -> bytes:
    if outcome is SUCCEEDED:
        return b""
    try:
        exception = pickle.dumps(outcome.exception)
    except BaseException:  # Pickling runs the exception's own code.
        exception = b""
    return pickle.dumps((replace(outcome, exception=None), exception))
