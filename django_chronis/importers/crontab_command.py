"""Finding the management command in a crontab line's shell command. No shell is run, and nothing is expanded."""

import re
import shlex
from dataclasses import dataclass
from posixpath import basename

from django.conf import settings

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.translation import Skipped

_PROGRAMS = ("manage.py", "django-admin")
# shlex cannot tell a quoted > or $ from a bare one, so it gets the words one at a time.
_WORD = r"""(?:[^\s;&|<>()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
_TOKEN = re.compile(
    rf"\s*(?:(?P<comment>#.*)|(?P<redirect>(?:&|\d)?>[>&|]?\s*{_WORD}|<\s*/dev/null)"
    rf"|(?P<word>{_WORD})|(?P<operator>&&|\|\||\|&?|[;&])|(?P<other>\S))"
)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")
_LITERAL = re.compile(r"""\\.|'[^']*'|"((?:[^"\\]|\\.)*)\"""")
_PYTHON = re.compile(r"python[\d.]*|-[uBO]+|\$\{?PYTHON\w*\}?")
_SET_UP = ("cd", "source", ".", "workon")
_USER_BEFORE_SET_UP = re.compile(r"(?!cd\s)\w[\w-]*\s+(?:cd|source|\.|workon|export)\s")
_LOGGERS = ("logger", "tee", "ts", "systemd-cat")
_LOCKS = ("flock", "run-one")


@dataclass(frozen=True)
class Command:
    name: str
    args: list[str]
    is_locked: bool  # Against a run of its own that has not ended.
    notes: list[str]


def mentions_manage(text: str) -> bool:
    return any(program in text for program in _PROGRAMS)


def read_command(text: str) -> Command:
    """Raises Skipped if it calls no management command, and InvalidScheduleError if a job could not do the same."""
    if re.search(r"(?<!\\)%", text):
        raise InvalidScheduleError("Cron ends a command at a bare %, and sends the rest as input. Write it as \\%.")
    return _read(text.replace("\\%", "%"), [])


def _read(text: str, around: list[str]) -> Command:
    steps = _steps(text)
    if _USER_BEFORE_SET_UP.match(text):  # A system crontab names the user first.
        around = [*around, steps[0].pop(0)]
    calls = [words for words in steps if words[0] not in _SET_UP and any(map(mentions_manage, words))]
    if not calls:
        raise Skipped
    call = calls[0]
    for words in steps:
        is_before = steps.index(words) < steps.index(call)
        if words is call or basename(words[0]) in (_SET_UP if is_before else _LOGGERS):
            continue
        if not (is_before and words[0] == "export"):
            raise InvalidScheduleError(
                f"It also runs {shown(' '.join(words))}, and a job calls one command. "
                "Take that out, or write a function that does both."
            )
        around = [*around, *words[1:]]
    position = next(index for index, word in enumerate(call) if mentions_manage(word))
    before, word, after = call[:position], _unquoted(call[position]), call[position + 1 :]
    if before and re.fullmatch(r"-\w*c", before[-1]):  # As in: bash -c '...'
        return _read(word, [*around, *before])
    if basename(word) not in _PROGRAMS:
        raise Skipped
    return _command([*around, *before], [_constant(word) for word in after])


def _steps(text: str) -> list[list[str]]:
    """The words of each simple command, still quoted, and without redirects."""
    steps: list[list[str]] = [[]]
    # What the shell would put there is never used, so one mark will do. Inside single quotes it is only text.
    masked = re.sub(rf"""('[^']*'|\\.|"(?:[^"\\]|\\.)*")|{_SUBSTITUTION.pattern}""", lambda m: m[1] or "$…", text)
    for token in _TOKEN.finditer(masked):
        if token["other"]:
            raise InvalidScheduleError(
                f"Its command has {shown(token['other'])}, which is unmatched or needs a shell. "
                "Reduce it to: python manage.py COMMAND ARGUMENTS"
            )
        if token["word"]:
            steps[-1].append(token["word"])
        elif token["operator"]:
            steps.append([])
    return [words for words in steps if words]


def _unquoted(word: str) -> str:
    # Between double quotes, a shell drops the backslash before $ and `, and shlex keeps it.
    plain = _LITERAL.sub(lambda m: re.sub(r"\\([$`])|(\\.)", r"\1\2", m[0]) if m[1] else m[0], word)
    return "".join(shlex.split(plain))


def _constant(word: str) -> str:
    bare = _LITERAL.sub("_", word)
    in_double_quotes = re.sub(r"\\.", "", "".join(_LITERAL.findall(word)))
    if re.search(r"[$`*?]|^~", bare) or re.search("[$`]", in_double_quotes):
        raise InvalidScheduleError(
            f"The shell works out its argument {shown(word)} at each run, and a job's arguments are fixed. "
            "Write the value out in single quotes, or have the command work it out."
        )
    return _unquoted(word)


def _command(before: list[str], words: list[str]) -> Command:
    notes, args, rest = [], [], iter(words)
    for word in rest:
        option, equals, value = word.partition("=")
        if option not in ("--settings", "--pythonpath"):
            args.append(word)
        elif (value := value if equals else next(rest, "")) != settings.SETTINGS_MODULE:
            notes.append(f"It had {option} {shown(value)}, but the job runs in the worker's own site.")
    if not args:
        raise InvalidScheduleError("It names no command after manage.py. Add one.")
    if dropped := [word for word in before if not _PYTHON.fullmatch(basename(word.strip("\"'")))]:
        notes.insert(0, f"What came before manage.py is left out: {' '.join(dropped)}.")
    return Command(args[0], args[1:], any(basename(word) in _LOCKS for word in before), notes)
