"""Fixtures for the tests that open the console in headless Chromium."""

from contextlib import contextmanager

import pytest

from django_chronis.testing import simulate
from tests.browser import chromium
from tests.conftest import START

IN_A_BROWSER = [pytest.mark.services, pytest.mark.once, pytest.mark.both_djangos]


def strict_policy(get_response):
    def middleware(request):
        response = get_response(request)
        response["Content-Security-Policy"] = "default-src 'self'"
        return response

    return middleware


@pytest.fixture
def clock(transactional_db):
    with simulate(START) as clock:
        yield clock


@pytest.fixture
def browse(clock, ada, settings):
    """Opens the admin's index, signed in. A script error or a breach of the policy fails the test."""
    from pytest_django.live_server_helper import LiveServer

    if is_strict := getattr(settings, "STRICT_POLICY", True):
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.strict_policy"]
    server = LiveServer("127.0.0.1")  # Its own, so that it starts with the middleware above.

    @contextmanager
    def opened(**options):
        problems = []
        with chromium() as browser:
            context = browser.new_context(**options)
            context.add_cookies([{"name": "sessionid", "value": ada.cookies["sessionid"].value, "url": server.url}])
            page = context.new_page()
            page.on("pageerror", problems.append)
            page.on("console", lambda said: "Content Security Policy" in said.text and problems.append(said.text))
            assert ("content-security-policy" in page.goto(f"{server.url}/admin/").headers) == is_strict
            yield page
        assert not problems

    yield opened
    server.stop()
