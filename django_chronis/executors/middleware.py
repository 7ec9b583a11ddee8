"""The site's MIDDLEWARE: context managers that are entered around every attempt, where it runs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack
from typing import Any

from django.utils.module_loading import import_string

from django_chronis.executors.current_run import CurrentRun

Middleware = Sequence[Callable[[CurrentRun], Any]]


def load_middleware(paths: Sequence[str]) -> Middleware:
    return tuple(map(import_string, paths))


def call_inside(middleware: Middleware, run: CurrentRun, work: Callable[[], Any]) -> Any:
    with ExitStack() as stack:
        for make in middleware:
            stack.enter_context(make(run))
        return work()


async def await_inside(middleware: Middleware, run: CurrentRun, work: Callable[[], Any]) -> Any:
    async with AsyncExitStack() as stack:
        for make in middleware:
            if isinstance(manager := make(run), AbstractAsyncContextManager):
                await stack.enter_async_context(manager)
            else:
                stack.enter_context(manager)
        return await work()
