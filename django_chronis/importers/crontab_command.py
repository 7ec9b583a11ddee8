"""Finding the management command in a crontab line, and the project and settings that it runs with."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from posixpath import basename, dirname, join, normpath

from django.core.management import get_commands

from django_chronis.errors import shown
from django_chronis.importers.crontab_shell import ASSIGNMENT, Word, expand, split_steps
from django_chronis.importers.translation import Skipped

_PROGRAM = re.compile(r"manage(\.pyc?)?|django-c?admin(\.py)?")
_MENTION = re.compile(
    r"\b(manage\.py|django-c?admin)(?![\w.-])|-m\s*django\b|\b(call_command|execute_from_command_line)"
)
_PYTHON = re.compile(r"python[\d.]*|-[uBOm]+|\$\{?PYTHON\w*\}?")
_SET_UP = ("cd", "source", ".", "workon", "export")
_LOGGERS = ("logger", "tee", "ts", "systemd-cat")
_LOCKS = ("flock", "run-one")
_WRAPPERS = (*_LOCKS, "nice", "ionice", "chronic", "cronic", "timeout", "env", "exec", "nohup", "time", "sh", "bash")
_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch")
_ELSEWHERE = ("docker", "docker-compose", "podman", "kubectl", "ssh", "heroku", "dokku", "fly", "lxc", "chroot")
_CHANGES_DIRECTORY = ("-C", "--chdir", "--directory")
_LOADS_VARIABLES = ("envdir", "dotenv", "--env-file")
_SHELL_SET_UP = re.compile(r"activate|\.?(bash_?|z)?(profile|rc)|virtualenvwrapper\w*\.sh")
_EVERYDAY_WORDS = ("check", "test", "shell", "flush", "migrate")  # Commands of Django's, and of many other programs.
_OPTIONS = {"--settings": "DJANGO_SETTINGS_MODULE", "--pythonpath": "PYTHONPATH"}
_REDUCE = "Reduce it to: python manage.py COMMAND ARGUMENTS"


@dataclass
class Command:
    """As much as could be read. With a `problem`, a job could not do the same, but the line still has a project."""

    variables: dict[str, str]
    name: str = ""
    args: list[str] = field(default_factory=list)
    problem: str | None = None
    project: str | None = None  # The directory, after whatever says whose it is.
    is_project_secret: bool = False  # A variable has a part in it.
    loaded: list[str] = field(default_factory=list)  # What it takes more variables from.
    before: list[Word] = field(default_factory=list)
    _directory: str = ""

    @property
    def is_locked(self) -> bool:
        """Against a run of its own that has not ended."""
        return any(basename(word.text) in _LOCKS for word in self.before)

    @property
    def left_out(self) -> str:
        return _shown([word for word in self.before if not _PYTHON.fullmatch(basename(word.text))])

    def _refuse(self, problem: str) -> None:
        self.problem = self.problem or problem

    def _read(self, text: str, *, is_secret: bool = False) -> None:
        steps, stray = split_steps(text)
        if stray:
            self._refuse(f"Its command has {shown(stray)}, which is unmatched or needs a shell. {_REDUCE}")
        for step in steps:
            words = [word for written in step for word in expand(written, self.variables)]
            self._step([replace(word, written="$…", is_from_variable=True) for word in words] if is_secret else words)

    def _step(self, words: list[Word]) -> None:
        if any(word.is_from_variable and word.text in ("&&", "||", ";", "|") for word in words):
            self._refuse(f"One of its variables holds several commands. {_REDUCE}")
        is_first = self.project is None
        if is_first and len(words) > 2 and words[1].text in _SET_UP and words[0].text.replace("-", "_").isidentifier():
            self.before.append(words.pop(0))  # A system crontab names the user first.
        if not words or (not is_first and basename(words[0].text) in _LOGGERS):
            return
        if is_first and (words[0].text in _SET_UP or all(ASSIGNMENT.fullmatch(word.text) for word in words)):
            self._set_up(words)
        elif is_first and (at := _position_of_call(words)) is not None:
            self._call(words[:at], words[at], words[at + 1 :])
        else:
            self._refuse(
                f"It also runs {shown(_shown(words))}, and a job calls one command. "
                "Take that out, or write a function that does both."
            )

    def _set_up(self, words: list[Word]) -> None:
        verb, last = words[0].text, words[-1]
        if verb == "cd":
            self._enter(last if len(words) > 1 else Word("~", "~"))
        elif verb == "workon":
            self._enter(replace(last, text=f"~/.virtualenvs/{last.text}") if not self._directory else Word("", ""))
        elif verb in ("source", "."):
            self.loaded += [] if _SHELL_SET_UP.fullmatch(basename(last.text)) else [last.shown]
        else:
            self._assign(assignments := [word for word in words if word.text != "export"])
            self.before += assignments

    def _assign(self, words: list[Word]) -> None:
        self.variables |= {found[1]: found[2] for word in words if (found := ASSIGNMENT.fullmatch(word.text))}

    def _enter(self, place: Word) -> None:
        path = re.sub(r"^\$\{?HOME\b\}?", "~", place.text)
        self._directory = path if path.startswith(("~", "$")) else join(self._directory, path)
        self.is_project_secret |= place.is_from_variable

    def _call(self, before: list[Word], program: Word, after: list[Word]) -> None:
        self._assign(before)
        self.before += before
        for word, following in zip(before, [*before[1:], program], strict=False):
            option, equals, value = word.text.partition("=")
            given = replace(word, text=value) if equals else following
            if option in _CHANGES_DIRECTORY:
                self._enter(given)
            elif basename(option) in _LOADS_VARIABLES:
                self.loaded.append(_shown([word, given]))
        if _is_script(before, program):  # As in: bash -c '...'
            self._read(program.text, is_secret=program.is_from_variable)
            return
        if program.text.endswith(("manage.py", "manage.pyc", "manage")):
            self._enter(replace(program, text=dirname(program.text)))
        elif (
            not self._directory
            and "/" in (interpreter := program if "/" in program.text else [program, *before][-1]).text
        ):
            self._enter(replace(interpreter, text=dirname(interpreter.text)))  # Only its environment says whose it is.
        self._place()
        self._arguments(after)

    def _place(self) -> None:
        names = [basename(word.text) for word in self.before]
        whose: list[Word] = []
        if remote := [at for at, name in enumerate(names) if name in _ELSEWHERE]:
            whose = [word for word in self.before[remote[0] :] if not _is_wrapper(word) and "=" not in word.text]
        elif not self._directory.startswith("/") and self.before and not _is_wrapper(self.before[0]):
            whose = [word for word in self.before[:3] if re.fullmatch(r"[\w-]+", word.text) and not _is_wrapper(word)]
        home = "" if self._directory.startswith(("~", "$")) else self.variables.get("HOME", "~")
        self.is_project_secret |= home not in ("", "~") and not self._directory.startswith("/")
        self.is_project_secret |= any(word.is_from_variable for word in whose)
        self.project = " ".join([*(word.text for word in whose), normpath(join(home, self._directory))])

    def _arguments(self, words: list[Word]) -> None:
        args, rest = [], iter(words)
        for word in rest:
            option, equals, value = word.text.partition("=")
            if option in _OPTIONS:
                self.variables[_OPTIONS[option]] = value if equals else next(rest, word).text
            elif word.is_constant:
                args.append(word.text)
            else:
                self._refuse(
                    f"The shell works out its argument {shown(word.shown)} at each run, and a job's arguments are "
                    "fixed. Write the value out in single quotes, or have the command work it out."
                )
        if not args:
            self._refuse("It names no command after manage.py. Add one.")
        self.name, *self.args = args or [""]


def read_command(text: str, variables: Mapping[str, str]) -> Command:
    """Raises Skipped if it shows no sign of calling a management command."""
    command = Command(dict(variables))
    if re.search(r"(?<!\\)%", text):
        command.problem = "Cron ends a command at a bare %, and sends the rest as input. Write it as \\%."
    command._read(text.replace("\\%", "%"))
    if command.project is None:
        command.problem = f"{_why_suspect(text, command.variables)} Write it as: python manage.py COMMAND ARGUMENTS"
    return command


def _why_suspect(text: str, variables: Mapping[str, str]) -> str:
    """For a line in which no call was found. Raises Skipped if there is no reason to think that it makes one."""
    steps = [[word for each in step for word in expand(each, variables)] for step in split_steps(text)[0]]
    if _MENTION.search(text.partition(" #")[0]) or any(_MENTION.search(word.text) for step in steps for word in step):
        return "It calls a management command in a way that cannot be read."
    for words in steps:
        for at, word in enumerate(words):
            is_program = all(_is_wrapper(each) or ASSIGNMENT.fullmatch(each.text) for each in words[1:at])
            if is_program and at < 2 and re.fullmatch(r"\$\{?\w*(MANAGE|DJANGO)\w*\}?", word.text, re.IGNORECASE):
                return f"It runs {word.shown}, which the crontab does not set."
            is_ours = at and word.is_constant and word.text in get_commands()
            if is_ours and (word.text not in _EVERYDAY_WORDS or re.search(r"\$|\.(sh|py)$|manage", words[at - 1].text)):
                return f"It seems to call the command {word.text!r} through {shown(words[at - 1].shown)}."
    if any(word.text.endswith((".sh", ".py")) for step in steps for word in step):
        raise Skipped("It does not call manage.py itself. If its script does, give each command a line of its own.")
    raise Skipped


def _position_of_call(words: list[Word]) -> int | None:
    for at, word in enumerate(words):
        if ASSIGNMENT.fullmatch(word.text) and not _is_script(words[:at], word):
            continue
        if _is_script(words[:at], word):
            return at
        previous = words[at - 1].text if at else ""
        if (previous, word.text) == ("-m", "django") or word.text == "-mdjango":
            return at
        is_named = " " not in word.text or word.text.startswith(("/", "~"))
        if is_named and _PROGRAM.fullmatch(basename(word.text)) and (word.text != "manage" or previous == "-m"):
            return None if basename(previous) in ("echo", "grep", "pgrep", "pkill", "-f") else at
    return None


def _is_script(before: list[Word], word: Word) -> bool:
    """Whether a shell is given this word to run."""
    is_python = len(before) > 1 and _PYTHON.fullmatch(basename(before[-2].text))
    return bool(before and re.fullmatch(r"-[a-z]*c|--command", before[-1].text) and " " in word.text and not is_python)


def _is_wrapper(word: Word) -> bool:
    return (
        basename(word.text) in (*_WRAPPERS, *_RUNNERS)
        or word.text.startswith("-")
        or bool(_PYTHON.fullmatch(basename(word.text)))
    )


def _shown(words: list[Word]) -> str:
    """The words of one variable are shown once, as its name."""
    pairs = zip([None, *words], words, strict=False)
    return " ".join(
        word.shown for last, word in pairs if not (last and last.is_from_variable and last.written == word.written)
    )
