"""Reading a signature without evaluating its annotations, whose names may exist only for a type checker."""

import inspect
import sys
from typing import Any


class _Source(str):
    """An annotation that is shown as it was written, with no quotes around it."""

    __repr__ = str.__str__


def signature_of(function: Any) -> inspect.Signature:
    """Raises TypeError or ValueError if it has none, as some built-in functions do."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        signature = inspect.signature(function, annotation_format=Format.STRING)
    else:
        signature = inspect.signature(function)
    return signature.replace(
        parameters=[each.replace(annotation=_unquoted(each.annotation)) for each in signature.parameters.values()],
        return_annotation=_unquoted(signature.return_annotation),
    )


def _unquoted(annotation: object) -> object:
    return _Source(annotation) if isinstance(annotation, str) else annotation
