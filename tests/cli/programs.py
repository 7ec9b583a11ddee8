"""The command, in this process for speed and in real ones where that is the point."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from django.core.management import CommandError, call_command

from django_chronis.cli import main
from tests.processes import Process

PROGRAM = [sys.executable, "-m", "django_chronis.cli"]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


class _Program:
    def run(self, *arguments, stdin=b""):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))):
            status = self._main([str(each) for each in arguments])
        return Result(status, out.getvalue(), err.getvalue())

    def lines(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.status == 0, result.stderr
        return result.lines

    def __call__(self, *arguments, **options):
        """The one line of JSON that a command which succeeds prints."""
        [line] = self.lines(*arguments, **options)
        return line

    def create(self, *arguments, **options):
        return self("create", "--title", "a rule", *arguments, **options)

    def refusal(self, *arguments, **options):
        """The one line of a command that is refused."""
        result = self.run(*arguments, **options)
        assert (result.status, result.stdout) == (2, "")
        [line] = result.stderr.splitlines()
        return line


class Standalone(_Program):
    def __init__(self, db, folder):
        self.db, self._folder, self.processes = db, folder, []

    def _main(self, arguments):
        return main(["--db", str(self.db), *arguments])

    def start(self, *arguments, **env):
        folder = self._folder / f"process-{len(self.processes)}"
        self.processes.append(Process([*PROGRAM, "--db", str(self.db), *arguments], os.environ | env, folder))
        return self.processes[-1]

    def piped(self, *arguments, stdout=subprocess.PIPE, **env):
        command = [*PROGRAM, "--db", str(self.db), *arguments]
        return subprocess.Popen(command, env=os.environ | env, stdout=stdout, stderr=subprocess.PIPE, text=True)


class InSite(_Program):
    def _main(self, arguments):
        try:
            call_command("chronis", *arguments)
        except CommandError as error:
            print(error, file=sys.stderr)
            return error.returncode
        return 0
