"""Splitting a crontab line's shell command into words. No shell is run."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

# shlex cannot tell a quoted > or $ from a bare one, so it gets the words one at a time.
_WORD = r"""(?:[^\s;&|<>()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
_TOKEN = re.compile(
    rf"\s*(?:(?P<comment>#.*)|(?P<redirect>(?:&|\d)?>[>&|]?\s*{_WORD}|<\s*/dev/null)"
    rf"|(?P<word>{_WORD})|(?P<operator>&&|\|\||\|&?|[;&])|(?P<other>\S))"
)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")
_LITERAL = re.compile(r"""\\.|'[^']*'|"((?:[^"\\]|\\.)*)\"""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Word:
    text: str  # As the program would get it, as far as the crontab says. It may hold a secret.
    written: str  # With its quotes, and its variables by name.
    is_from_variable: bool = False

    @property
    def shown(self) -> str:
        return without_values(self.written)

    @property
    def is_constant(self) -> bool:
        bare = _LITERAL.sub("_", self.written)
        in_double_quotes = re.sub(r"\\.", "", "".join(_LITERAL.findall(self.written)))
        return not (self.is_from_variable or re.search(r"[$`*?]|^~", bare) or re.search("[$`]", in_double_quotes))


def without_values(text: str) -> str:
    """Up to its first =, since only a shell could say where the value ends."""
    return re.sub(r"=.+", "=…", text, flags=re.DOTALL)


def split_steps(text: str) -> tuple[list[list[str]], str | None]:
    """The words of each simple command, still quoted and without redirects; and the first sign that needs a shell."""
    steps: list[list[str]] = [[]]
    stray = None
    # What the shell would put there is never used, so one mark will do. Inside single quotes it is only text.
    masked = re.sub(rf"""('[^']*'|\\.|"(?:[^"\\]|\\.)*")|{_SUBSTITUTION.pattern}""", lambda m: m[1] or "$…", text)
    for token in _TOKEN.finditer(masked):
        if token["word"]:
            steps[-1].append(token["word"])
        elif token["operator"] or token["other"]:
            steps.append([])
            stray = stray or token["other"]
    return [words for words in steps if words], stray


def expand(written: str, variables: Mapping[str, str]) -> list[Word]:
    """The words that it stands for. A variable that the crontab does not set is left as it is."""
    plain = _unquoted(written)
    text = plain if "'" in written else _VARIABLE.sub(lambda m: variables.get(m[1] or m[2], m[0]), plain)
    if text == plain:
        return [Word(text, written)]
    is_whole = '"' in written or ASSIGNMENT.fullmatch(written)
    return [Word(part, written, is_from_variable=True) for part in ([text] if is_whole else text.split())]


def _unquoted(word: str) -> str:
    # Between double quotes, a shell drops the backslash before $ and `, and shlex keeps it.
    plain = _LITERAL.sub(lambda m: re.sub(r"\\([$`])|(\\.)", r"\1\2", m[0]) if m[1] else m[0], word)
    return "".join(shlex.split(plain))
