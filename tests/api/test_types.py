"""The Python API, as a user's type checker sees it."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from django_chronis import JobStatus, RunStatus
from django_chronis.api import types
from django_chronis.conf import MISFIRE_POLICIES
from django_chronis.options import CONFIG, FIELDS, OPTIONS, SPELLINGS
from django_chronis.schedules.queries import FILTERS
from django_chronis.timing import TRIGGER_ARGS
from tests.manual import blocks
from tests.processes import ROOT

pytestmark = pytest.mark.once

PROGRAM = Path(__file__).with_name("typed_program.py")
PAGES = "jobs", "schedules", "testing", "long-jobs"


@pytest.mark.services
@pytest.mark.both_djangos
@pytest.mark.skipif(not find_spec("mypy"), reason="mypy is in the lint group, which only one environment has.")
def test_mypy_rejects_each_mistake_and_accepts_the_manual(tmp_path):
    for page in PAGES:
        examples = [text for language, text in blocks(f"{page}.md") if language == "python"]
        (tmp_path / f"{page.replace('-', '_')}.py").write_text("\n".join(examples))
    options = ["--config-file=", "--follow-imports=silent", "--check-untyped-defs", f"--cache-dir={tmp_path / 'cache'}"]
    options.append("--disable-error-code=union-attr")  # The manual reads a value that it knows is not None.
    command = [sys.executable, "-m", "mypy", *options, PROGRAM, *tmp_path.glob("*.py")]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    rejected = {(name, int(line)) for name, line in re.findall(r"(\w+\.py):(\d+): error", report)}
    lines = enumerate(PROGRAM.read_text().splitlines(), 1)
    assert rejected == {(PROGRAM.name, number) for number, line in lines if line.endswith("# wrong")}, report


def spelled(names):
    return {*names, *(short for short, long in SPELLINGS.items() if long in names)}


def test_the_types_name_what_the_operations_take():
    assert types.Options.__optional_keys__ == spelled(CONFIG)
    assert types.Changes.__optional_keys__ == spelled(FIELDS) - {"job_id", "owner", "key", "replace"}
    assert types.Filters.__optional_keys__ == set(FILTERS)
    direct = types.DateJob.__optional_keys__
    assert types.CronJob.__optional_keys__ - direct == set(TRIGGER_ARGS["cron"])
    assert types.IntervalJob.__optional_keys__ - direct == {*TRIGGER_ARGS["interval"], *TRIGGER_ARGS["calendar"]}


def literals(hint):
    return {hint} if isinstance(hint, str) else {text for each in get_args(hint) for text in literals(each)}


def test_the_literals_are_the_choices_that_exist():
    options = get_type_hints(types.Options)
    assert (literals(options["if_missed"]), literals(options["overlap"])) == (
        {*MISFIRE_POLICIES},
        {*tuple(OPTIONS["overlap"].choices)},
    )
    assert literals(get_type_hints(types.Filters)["status"]) == set(JobStatus)
    assert literals(types.RunStatuses) == set(RunStatus)
