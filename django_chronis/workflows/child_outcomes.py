"""The outcomes of a gather's children, as its workflow is given them."""

from typing import Any, NamedTuple

from django_chronis.errors import ChildFailed


class Failure(NamedTuple):
    position: int
    run_id: str | None
    status: str
    error: str | None


def in_order(values: list[Any], failures: list[Failure]) -> tuple[list[Any], ChildFailed | None]:
    """The values with each failure in its place, and the error that stands for all of those."""
    for each in failures:
        values[each.position] = child = ChildFailed(f"Child {each.position} ended as {each.status}: {each.error}")
        vars(child).update(each._asdict())
    if not failures:
        return values, None
    error = ChildFailed(
        f"{len(failures):,} of {len(values):,} children did not succeed. {values[failures[0].position]}"
    )
    error.failures = [values[each.position] for each in failures]
    return values, error
