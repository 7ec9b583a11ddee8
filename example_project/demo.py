"""`make demo`: the example site and `run_scheduler` in one process, so that whatever stops one stops both."""

import argparse
import logging
import os
import secrets
import sys
import threading
from pathlib import Path

import django
from django.contrib.auth import get_user_model
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

HOST = "127.0.0.1"
USERNAME = "admin"
PASSWORD_FILE = Path(__file__).resolve().parent.parent / ".demo-password"


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the example site and its scheduler until Ctrl-C.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    with listen(parser.parse_args().port) as server:
        # The shell may be set up for a real site, whose database must not get these tables and this login.
        os.environ["DJANGO_SETTINGS_MODULE"] = "example_project.settings"
        for name in "DATABASE_URL", "DEBUG":
            os.environ.pop(name, None)
        django.setup()
        call_command("migrate", verbosity=0)
        password = prepare_login()
        server.set_app(StaticFilesHandler(get_wsgi_application()))
        logging.getLogger("django.server").setLevel(logging.ERROR)  # The terminal is for the runs.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://{HOST}:{server.server_port}"
        print(
            f"\n  Admin:     {site}/admin/\n  Reminders: {site}/assistant/\n  Orders:    {site}/orders/\n"
            f"  Username:  {USERNAME}\n  Password:  {password}\n\n  Ctrl-C stops the site and the scheduler.\n",
            flush=True,
        )
        try:
            call_command("run_scheduler")
        finally:
            server.shutdown()


def listen(port: int) -> ThreadedWSGIServer:
    try:
        return ThreadedWSGIServer((HOST, port), WSGIRequestHandler)
    except (OSError, OverflowError) as error:
        other = 8002 if port == 8001 else 8001
        sys.exit(f"Cannot listen on {HOST}:{port} ({error}). Choose another port, as in: make demo PORT={other}")


def prepare_login() -> str:
    """Returns what to show as the password. Setting it again, even to the same, would end every login."""
    rights = {"is_active": True, "is_staff": True, "is_superuser": True}
    user, is_new = get_user_model().objects.update_or_create(
        username=USERNAME, defaults=rights, create_defaults={**rights, "email": "admin@example.com"}
    )
    if is_new or not PASSWORD_FILE.exists():
        password = secrets.token_hex(8)
        user.set_password(password)
        user.save()
        PASSWORD_FILE.touch(mode=0o600)
        PASSWORD_FILE.write_text(password)
    password = PASSWORD_FILE.read_text().strip()
    return password if user.check_password(password) else f"the one you set (delete {PASSWORD_FILE.name} for a new one)"


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:  # Before the scheduler has taken over the signal.
        sys.exit(130)
