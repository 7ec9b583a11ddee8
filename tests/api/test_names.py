"""Two different callables never share a name."""

import importlib
import sys
from functools import partial, wraps

import pytest

from django_chronis import InMemoryStorage, InvalidScheduleError, PollingScheduler, scheduler

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

HOURLY = scheduler.every(hours=1)


def send_invoice(*args):
    return "invoice"


def close_account(*args):
    return "closed"


def logged(function):
    def wrapper(*args):
        return function(*args)

    return wrapper


def wrapped(function, answer):
    return wraps(function)(lambda *args: answer)


class Logged:
    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        return self.function(*args)


class Account:
    def __init__(self, name):
        self.name = name

    def close(self, *args):
        return self.name

    def __call__(self, *args):
        return self.name

    @classmethod
    def tidy(cls, *args):
        return cls.__name__


class Savings(Account):
    pass


def answering(answer):
    def function(*args):
        return answer

    return function


NAMELESS = {
    "decorator": (logged(send_invoice), logged(close_account)),
    "decorator class": (Logged(send_invoice), Logged(close_account)),
    "lambda": (lambda *args: 1, lambda *args: 2),
    "partial": (partial(send_invoice), partial(close_account)),
    "closure": (answering("eu"), answering("us")),
}
ALIKE = {
    "method": (Account("ada").close, Account("bo").close),
    "class method": (Account.tidy, Savings.tidy),
    "instance": (Account("ada"), Account("bo")),
}
WAYS = {
    "function": scheduler.function,
    "callback": scheduler.callback,
    "declared": HOURLY,
    "declared callback": lambda each: HOURLY.config(job_id=str(id(each)), on_failure=each)(print),
}


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Call it with a module's source, to import that module or to reload it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(source):
        (tmp_path / "billing.py").write_text(f"from django_chronis import scheduler\n{source}")
        importlib.invalidate_caches()
        return importlib.reload(sys.modules["billing"]) if "billing" in sys.modules else __import__("billing")

    yield load
    sys.modules.pop("billing", None)


def result(clock, function):
    job = scheduler.once(clock.now).run(function)
    clock.advance()
    return scheduler.get_runs(job.job_id)[0].result


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", NAMELESS)
def test_a_default_name_that_says_nothing_of_its_callable_is_refused(kind, way):
    with pytest.raises(InvalidScheduleError, match=r"cannot tell this .* Give it a name of its own"):
        WAYS[way](NAMELESS[kind][0])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("pair", [*ALIKE.values(), (send_invoice, wrapped(send_invoice, "other"))])
def test_the_second_callable_with_a_default_name_is_refused(pair, way):
    WAYS[way](pair[0])
    with pytest.raises(InvalidScheduleError, match=r"belongs to another .* Give each a name of its own"):
        WAYS[way](pair[1])


@pytest.mark.parametrize("second", [scheduler.function, scheduler.callback])
def test_a_given_name_is_not_taken_over_unless_that_is_asked_for(clock, second):
    scheduler.function("bill")(send_invoice)
    with pytest.raises(InvalidScheduleError, match=r"'bill' belongs to another function, .*send_invoice"):
        second("bill")(close_account)
    assert result(clock, "bill") == "invoice"
    scheduler.register_job_function("bill", close_account, replace=True)
    assert result(clock, "bill") == "closed"


@pytest.mark.parametrize("pair", (NAMELESS | ALIKE).values(), ids=list(NAMELESS | ALIKE))
def test_a_name_or_a_job_id_mends_it_whichever_comes_first(clock, pair):
    scheduler.function("first")(pair[0])
    HOURLY.config(job_id="second")(pair[1])
    assert [result(clock, each) for each in pair] == [each() for each in pair]
    assert scheduler.get_job("second").function.endswith("#second")


@pytest.mark.parametrize("pair", (NAMELESS | ALIKE).values(), ids=list(NAMELESS | ALIKE))
def test_a_scheduler_of_ones_own_gives_each_the_same_name_in_any_order(db, pair):
    def names(functions):
        own = PollingScheduler()
        return [own.every(hours=1).run(each).function for each in functions]

    first, second = names(pair)
    assert (first != second, names(reversed(pair))) == (True, [second, first])


def test_callables_that_look_the_same_still_get_a_name_each():
    own = PollingScheduler(InMemoryStorage()).gateway.registry.functions
    pair = [].append, [].append
    assert [own.by_name[name] for name in map(own.name_of, pair)] == list(pair)


def test_the_same_code_may_register_the_same_thing_again(clock):
    def ready(answer):
        scheduler.register_job_function("it", partial(logged(answering(answer))))

    ready("eu")
    ready("eu")
    with pytest.raises(InvalidScheduleError, match="belongs to another"):
        ready("us")
    assert result(clock, "it") == "eu"


JOBS = """
@scheduler.callback
def failed(*args): ...

@scheduler.every(hours=1).config(on_failure=failed)
def plain(): return {0}

scheduler.register_job_function("named", lambda: {0})
scheduler.every(hours=1).config(job_id="declared")(lambda: {0})
def unregistered(): return {0}
"""


def test_a_reloaded_module_replaces_its_own_callables(clock, module):
    scheduler.function(module(JOBS.format(1)).unregistered)
    scheduler.function(module("\n\n" + JOBS.format(22)).unregistered)
    names = "billing.plain", "named", "billing.<lambda>#declared", "billing.unregistered"
    assert [result(clock, name) for name in names] == [22] * 4


def test_two_definitions_of_one_name_in_a_module_are_refused_on_a_reload_too(module):
    source = "@scheduler.function\ndef handle(): ...\n"
    module(source)
    with pytest.raises(InvalidScheduleError, match="which billing registered"):
        module(source * 2)


def test_tasks_share_no_name_and_one_from_before_a_reload_can_still_be_enqueued(clock, module, settings):
    settings.TASKS = {"default": {"BACKEND": "django_chronis.tasks.ChronisBackend"}}
    head = "try: from django.tasks import task\nexcept ImportError: from django_tasks import task\n"
    source = "@task\ndef mail(): return {}\n"
    old = module(head + source.format(1)).mail
    new = module(head + source.format(22)).mail
    job_id = old.enqueue().id
    clock.advance()
    assert scheduler.get_runs(job_id)[0].result == 22
    with pytest.raises(InvalidScheduleError, match="belongs to another"):
        scheduler.function(new.using(priority=5))
    with pytest.raises(InvalidScheduleError, match="belongs to another"):
        module(head + source.format(1) + source.format(2))
