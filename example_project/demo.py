"""`make demo`: the example site and `run_scheduler` in one process, so that whatever stops one stops both."""

import argparse
import logging
import os
import secrets
import sys
import threading

import django
from django.contrib.auth import get_user_model
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

HOST = "127.0.0.1"
USERNAME = "admin"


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
        password = reset_login()
        server.set_app(StaticFilesHandler(get_wsgi_application()))
        logging.getLogger("django.server").setLevel(logging.ERROR)  # The terminal is for the runs.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(
            f"\n  Admin:     http://{HOST}:{server.server_port}/admin/\n  Username:  {USERNAME}\n"
            f"  Password:  {password}\n\n  Ctrl-C stops the site and the scheduler.\n",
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


def reset_login() -> str:
    password = secrets.token_hex(8)
    rights = {"is_active": True, "is_staff": True, "is_superuser": True}
    user, _ = get_user_model().objects.update_or_create(username=USERNAME, defaults=rights)
    user.set_password(password)
    user.save()
    return password


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:  # Before the scheduler has taken over the signal.
        sys.exit(130)
