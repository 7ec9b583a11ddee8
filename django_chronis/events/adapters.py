"""The ADAPTERS setting, checked and loaded."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from django_chronis.conf import suggestion
from django_chronis.errors import shown
from django_chronis.events.stdout import Sink
from django_chronis.events.webhook import SHORTEST_KEY, Webhook, signing_keys
from django_chronis.limits import RATE_FORM, Limit, Rate, parse_rate
from django_chronis.models.routes import Route
from django_chronis.storable import LABEL_LENGTH

Event = dict[str, Any]

_COMMON = {"BACKEND", "NAMESPACES", "TARGETS", "GATE", "RATE", "RATE_SCOPE"}
_OWN = {"function": {"FUNCTION"}, "webhook": {"URL", "SECRET", "TIMEOUT"}, "stdout": set()}


@dataclass(frozen=True)
class Adapter:
    route: Route
    deliver: Callable[[Event], Any]
    gate: Callable[[Event], Any] | None
    rate: Rate | None  # In each worker.
    shared_limit: Limit | None  # A rate for all workers together.
    prints: bool = False  # Its events go to a sink, one at a time.


def routes(configured: Mapping[str, Mapping[str, Any]]) -> tuple[Route, ...]:
    """Each adapter's own labels, in order of precedence. Imports nothing."""
    found = []
    for name, options in configured.items():
        if not isinstance(options, Mapping):
            raise ImproperlyConfigured(f"The adapter {name!r} is {shown(options)}. Make it a dict with a BACKEND.")
        labels = _labels(name, options, "NAMESPACES"), _labels(name, options, "TARGETS")
        # An owner's payload is private, and a worker's output usually ends in a log.
        found.append(Route(name, *labels, unowned_only=options.get("BACKEND") == "stdout"))
    return tuple(found)


def load_adapters(configured: Mapping[str, Mapping[str, Any]]) -> list[Adapter]:
    """Raises ImproperlyConfigured, naming the adapter and the option."""
    return [_adapter(name, configured[name], route, print) for name, route in _in_turn(configured).items()]


def stdout_adapters(configured: Mapping[str, Mapping[str, Any]], sink: Sink) -> list[Adapter]:
    """Only those whose BACKEND is "stdout", writing to `sink`."""
    return [
        _adapter(name, configured[name], route, sink)
        for name, route in _in_turn(configured).items()
        if configured[name].get("BACKEND") == "stdout"
    ]


def _in_turn(configured: Mapping[str, Mapping[str, Any]]) -> dict[str, Route]:
    every = routes(configured)
    return {name: replace(every[position], after=every[:position]) for position, name in enumerate(configured)}


def with_short_keys(configured: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Among adapters that load, the webhooks that sign with a shorter key than the specification asks for."""
    return [
        name
        for name, options in configured.items()
        if options["BACKEND"] == "webhook" and min(map(len, signing_keys(options["SECRET"]))) < SHORTEST_KEY
    ]


def _adapter(name: str, options: Mapping[str, Any], route: Route, stdout: Sink) -> Adapter:
    backend = options.get("BACKEND")
    if not isinstance(backend, str) or (backend not in _OWN and "." not in backend):
        raise _wrong(name, "BACKEND", backend, "'function', 'webhook', 'stdout' or the dotted path of a class")
    known = _COMMON | _OWN.get(backend, {"OPTIONS"})
    for key in options.keys() - known:
        raise ImproperlyConfigured(f"The adapter {name!r} has the unknown key {key!r}. {suggestion(str(key), known)}")
    gate = _imported(name, options, "GATE") if options.get("GATE") else None
    rate, scope = _rate(name, options.get("RATE")), options.get("RATE_SCOPE", "worker")
    if scope not in ("worker", "cluster") or (scope == "cluster" and rate is None):
        raise _wrong(name, "RATE_SCOPE", scope, "'worker' or 'cluster', beside a RATE")
    shared = Limit(f"adapter:{name}"[:LABEL_LENGTH], rate=rate) if scope == "cluster" else None
    prints = backend == "stdout"
    deliver = (lambda event: stdout(json.dumps(event))) if prints else _deliverer(name, options)
    return Adapter(route, deliver, gate, None if shared else rate, shared, prints)


def _deliverer(name: str, options: Mapping[str, Any]) -> Callable[[Event], Any]:
    if options["BACKEND"] == "function":
        return _imported(name, options, "FUNCTION")
    try:
        if options["BACKEND"] == "webhook":
            return Webhook(options.get("URL"), options.get("SECRET"), options.get("TIMEOUT", 15)).deliver
        return _imported(name, options, "BACKEND")(**options.get("OPTIONS", {})).deliver  # type: ignore[no-any-return]
    except (TypeError, ValueError, AttributeError) as error:
        raise ImproperlyConfigured(f"The adapter {name!r} cannot be made: {error}") from error


def _imported(name: str, options: Mapping[str, Any], key: str) -> Callable[..., Any]:
    path = options.get(key)
    try:
        found = import_string(path) if isinstance(path, str) else None
    except ImportError as error:
        raise ImproperlyConfigured(f"The adapter {name!r} has a {key} that cannot be imported: {error}") from error
    if not callable(found):
        raise _wrong(name, key, path, "the dotted path of a callable")
    return found  # type: ignore[no-any-return]


def _labels(name: str, options: Mapping[str, Any], key: str) -> tuple[str, ...]:
    if key not in options:
        return ()
    labels = options[key]
    listed = tuple(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else ()
    if not listed or not all(isinstance(label, str) and label for label in listed):
        raise _wrong(name, key, labels, "a list of one or more labels, or leave it out to match all")
    return listed


def _rate(name: str, text: object) -> Rate | None:
    if text is not None and parse_rate(text) is None:
        raise _wrong(name, "RATE", text, RATE_FORM)
    return parse_rate(text)


def _wrong(name: str, key: str, value: object, wanted: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"The adapter {name!r} has the {key} {shown(value)}. Make it {wanted}.")
