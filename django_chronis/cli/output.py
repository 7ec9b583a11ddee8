"""What a command writes: its result on stdout, and lines for people on stderr."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TextIO

Row = Mapping[str, Any]

_PASSWORD = re.compile(r"(:/+[^:/@\s]*):\S*@")


class Failure(Exception):
    """Ends the command with this exit status. The message is one line, or empty if all has been said."""

    def __init__(self, message: object, status: int = 2) -> None:
        super().__init__(_PASSWORD.sub(r"\1:***@", " ".join(str(message).split())[:2000]))
        self.status = status


@dataclass
class Console:
    stdout: TextIO
    stderr: TextIO | None
    own_process: bool
    tables: bool = False

    def show(self, result: Row | Sequence[Any], columns: Sequence[str] = ()) -> None:
        self.write(self.lines(result, columns))

    def lines(self, result: Row | Sequence[Any], columns: Sequence[str] = ()) -> list[str]:
        """One line of JSON, or a table: of `columns` for a list, and of every key for one object."""
        if not self.tables:
            return [json.dumps(result)]
        if isinstance(result, Mapping):
            return _aligned([[key, _cell(value)] for key, value in result.items()])
        cells = [[_cell(row[name]) for name in columns] for row in result]
        return _aligned([[name.upper() for name in columns], *cells])

    def write(self, lines: Iterable[str]) -> None:
        encoding = getattr(self.stdout, "encoding", None) or "utf-8"
        try:
            for line in lines:
                self.stdout.write(line.encode(encoding, "backslashreplace").decode(encoding) + "\n")
            self.stdout.flush()
        except OSError:
            if self.own_process:  # Or Python would try again at exit, and print a traceback.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.stdout.fileno())
            raise

    def tell(self, message: str, end: str = "\n") -> None:
        if self.stderr is not None:
            with suppress(OSError):
                self.stderr.write(_printable(message) + end)
                self.stderr.flush()

    def warn(self, message: str) -> None:
        self.tell(f"warning: {message}")

    def progress(self, message: str) -> None:
        """A line that the next one overwrites. Only a terminal gets it."""
        if self.stderr is not None and self.stderr.isatty():
            self.tell(message.ljust(40), end="\r")


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return _printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _printable(text: str) -> str:
    """A title must not be able to break a line or steer the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: repr(found[0])[1:-1], text)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in ("W", "F")) for each in text
    )


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
