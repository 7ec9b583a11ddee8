"""Under gevent's `patch_all()` a worker's threads are greenlets, which share one real thread.

An event loop in any of them makes Django take all of them for async code, and refuse their queries.
"""

import sys

from django_chronis.errors import SchedulerError


def threads_are_greenlets() -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and bool(monkey.is_module_patched("threading"))


def async_refusal() -> SchedulerError:
    return SchedulerError(
        "gevent has patched this process, so an event loop in it would stop every other thread's queries. "
        "Make the function sync, or run the worker without gevent. An async job also works if it is defined at the "
        "top level of a module, since a child process can then run it."
    )
