"""The commands that show or act on many runs at once."""

from dataclasses import fields

from django_chronis import operations
from django_chronis.cli import shapes
from django_chronis.cli.session import Session
from django_chronis.monitoring.function_states import FunctionState


def functions(session: Session) -> None:
    store = session.caller.store
    states = operations.function_states(store, session.options.over, store.now())
    columns = [each.name for each in fields(FunctionState) if each.name != "periods"]
    session.console.show([{name: _rounded(getattr(each, name)) for name in columns} for each in states], columns)


def _rounded(value: object) -> object:
    return float(f"{value:.3g}") if isinstance(value, float) and value < 100 else value


def failures(session: Session) -> None:
    groups, count = operations.failure_groups(session.caller.store, session.options.limit)
    if count > len(groups):
        session.console.warn(f"There are {count:,} groups in all. Raise --limit for the others.")
    rows = [
        vars(each) | {"first_seen": shapes.time(each.first_seen), "last_seen": shapes.time(each.last_seen)}
        for each in groups
    ]
    session.console.show(rows, ("function", "error", "count", "first_seen", "last_seen", "example_run_id"))


def retry_all(session: Session) -> None:
    _act(session, operations.RETRY)


def cancel_all(session: Session) -> None:
    _act(session, operations.CANCEL)


def _act(session: Session, action: str) -> None:
    caller, options = session.caller, session.options
    wanted = operations.RunFilter(caller.store.now(), options.function, options.error, options.queue, options.owner)
    matching = operations.count_matching(caller, action, wanted)
    if not options.yes:
        session.console.warn("Nothing was changed. Add --yes to go ahead.")
        session.console.show({"matching": matching, "done": 0, "left_alone": 0})
        return
    result = operations.act_on_matching(caller, action, wanted)
    session.console.show({"matching": matching, "done": result.done, "left_alone": result.left_alone})
