"""Headless Chromium."""

import os
import shutil
from contextlib import contextmanager
from unittest import mock

from django.db import connections


@contextmanager
def chromium():
    """Playwright keeps an event loop in this thread.

    Django would refuse the test's own queries there. Once they are allowed, it opens another connection for them.
    """
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium."
    expect.set_options(timeout=30_000)
    with (
        mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"),
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        try:
            yield browser
        finally:
            connections.close_all()  # Or the next browser test would find it, perhaps cut by a test in between.
