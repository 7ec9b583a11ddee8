import sys
from argparse import Namespace, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser

from django_chronis.cli.output import Console, Failure
from django_chronis.cli.parser import add_commands
from django_chronis.cli.session import Session
from django_chronis.cli.version import version_line


class Command(BaseCommand):
    help = "Create, inspect and change the site's schedules, and take its rules' events."
    requires_system_checks = []  # They load the URLs and the engine, which would double the time of a `list`.

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, formatter_class=RawDescriptionHelpFormatter, **kwargs)
        parse = parser.parse_args

        def refuse(message: str) -> NoReturn:
            raise Failure(f"{message}. See: {parser.prog} --help")

        def parse_args(*args: Any, **options: Any) -> Any:
            try:
                return parse(*args, **options)
            except Failure as failure:
                self._fail(failure)

        # Django would print the usage before the message, where scripts expect one line.
        vars(parser).update(error=refuse, parse_args=parse_args)
        return parser

    def get_version(self) -> str:
        return version_line()

    def add_arguments(self, parser: CommandParser) -> None:
        add_commands(parser, "manage.py chronis", site=True)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            Session(Namespace(**options), self._console(options), None).run()
        except Failure as failure:
            self._fail(failure)

    def _console(self, options: dict[str, Any]) -> Console:
        own_process = self._called_from_command_line  # type: ignore[attr-defined]
        return Console(options.get("stdout") or sys.stdout, options.get("stderr") or sys.stderr, own_process)

    def _fail(self, failure: Failure) -> NoReturn:
        console = self._console({})
        if not console.own_process:
            raise CommandError(str(failure) or "The command failed.", returncode=failure.status) from failure
        if str(failure):
            console.tell(f"error: {failure}")
        sys.exit(failure.status)
