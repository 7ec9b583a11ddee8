"""The public surface as a set of plain facts. `python -m tests.compatibility.surface` adds new ones to the snapshot."""

import argparse
import dataclasses
import enum
import inspect
import json
import os
from pathlib import Path

import django

SNAPSHOT = Path(__file__).with_name("surface.json")


def facts():
    return sorted({*_python(), *_settings(), *_flags(), *_routes(), *_tools(), *_models()})


def _python():
    import django_chronis
    from django_chronis import admin, signals, testing
    from django_chronis.api.builder import Builder

    for module in django_chronis, testing, admin:
        for name in module.__all__:
            yield from _describe(f"{module.__name__}.{name}", getattr(module, name))
    yield from _describe("builder", Builder)
    yield from (f"signal {name}" for name, each in vars(signals).items() if isinstance(each, signals.Signal))


def _describe(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from _parameters(name, thing)
    if not inspect.isclass(thing):
        return
    if issubclass(thing, BaseException):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-2])
    elif issubclass(thing, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    else:
        if name.count(".") == 1 and inspect.isfunction(thing.__init__):  # Users do not make the others.
            yield from _parameters(name, thing.__init__)
        for attribute, member in inspect.getmembers(thing):
            if not attribute.startswith("_") or attribute in ("__enter__", "__aenter__"):
                yield from _describe(f"{name}.{attribute}", member)


def _parameters(name, function):
    """The required ones are one fact, so that a new required parameter breaks it and a new optional one does not."""
    given = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    starred = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    required = [each.name for each in given if each.default is each.empty and each.kind not in starred]
    yield f"{name} requires ({', '.join(required)})"
    for position, each in enumerate(given):
        default = "" if each.default is each.empty else f"={each.default!r}"
        if each.kind in starred:
            yield f"{name}({starred[each.kind]})"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name} at {position}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}{default})"


def _settings():
    from django_chronis import conf, options
    from django_chronis.options import SPELLINGS

    yield from (f"setting {name.upper()} = {value!r}" for name, value in vars(conf.Settings()).items())
    yield from (f"config {name}" for name in options.CONFIG)
    yield from (f"update_job {name}" for name in options.FIELDS - {"job_id", "owner", "key", "replace"})
    yield from (f"spelling {short} for {long}" for short, long in SPELLINGS.items())


def _flags():
    from django_chronis.cli.parser import add_commands
    from django_chronis.management.commands.run_scheduler import Command

    def walk(name, parser):
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for command, each in action.choices.items():
                    yield from walk(f"{name} {command}", each)
            else:
                yield from (f"{name} {flag}" for flag in action.option_strings or [action.dest.upper()])

    for name, site in ("agent-scheduler", False), ("chronis", True):
        parser = argparse.ArgumentParser()
        add_commands(parser, name, site=site)
        yield from walk(name, parser)
    parser = argparse.ArgumentParser()
    Command().add_arguments(parser)
    yield from walk("run_scheduler", parser)


def _routes():
    from django_chronis import urls

    yield from (f"route {each.pattern} named {urls.app_name}:{each.name}" for each in urls.urlpatterns)


def _tools():
    from django_chronis import AgentTools

    for tool in AgentTools(owner="user:7", functions=["note"]).definitions("anthropic"):
        schema = tool["input_schema"]
        yield f"tool {tool['name']} requires {sorted(schema.get('required', []))}"
        yield from (f"tool {tool['name']}({name})" for name in schema["properties"])


def _models():
    from django_chronis import models

    for model in models.Job, models.Rule, models.Run, models.Worker:
        name = model._meta.model_name
        yield f"model {model.__name__}"
        yield from (f"permission {action}_{name}" for action in model._meta.default_permissions)
        yield from (f"permission {codename}" for codename, _ in model._meta.permissions)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.site.settings")
    django.setup()
    promised = json.loads(SNAPSHOT.read_text()) if SNAPSHOT.exists() else []
    SNAPSHOT.write_text(json.dumps(sorted({*promised, *facts()}), indent=0) + "\n")
