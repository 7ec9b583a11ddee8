"""Whether a registered function can be called with some arguments."""

from typing import Any

from django_chronis.registry.annotations import signature_of
from django_chronis.registry.task_queues import is_task, task_signature

_MOST_ANSWERS = 1000
# By the function's id, since not every callable can be hashed. Each entry holds its function, so no other gets that id.
_answers: dict[tuple[str, int, int, tuple[str, ...]], tuple[Any, str | None]] = {}


def why_unfit(name: str, function: Any, positional: int, keywords: tuple[str, ...]) -> str | None:
    """None if it takes that many arguments and those keywords, or if that cannot be known."""
    key = name, id(function), positional, keywords
    if (answer := _answers.get(key)) is None:
        if len(_answers) >= _MOST_ANSWERS:
            _answers.clear()
        answer = _answers[key] = function, _try_binding(name, function, positional, keywords)
    return answer[1]


def _try_binding(name: str, function: Any, positional: int, keywords: tuple[str, ...]) -> str | None:
    try:
        signature = task_signature(function) if is_task(function) else signature_of(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        return None
    try:
        signature.bind(*[None] * positional, **dict.fromkeys(keywords))
    except TypeError as error:
        return f"The arguments do not fit {name}{signature}: {error!s:.200}."
    return None
