"""The manual's examples, run as they are written."""

import shlex
from dataclasses import fields

import pytest

import django_chronis
from django_chronis import JobInfo, RunInfo, scheduler
from django_chronis.conf import Settings
from django_chronis.options import CONFIG
from tests.api.programs import python
from tests.manual import DOCS, blocks

pytestmark = pytest.mark.once


@pytest.mark.both_djangos
def test_getting_started_works_in_a_new_site(tmp_path):
    python(tmp_path, "-m", "django", "startproject", "mysite", ".")
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    printed = ""
    for language, text in blocks("getting-started.md"):
        if language == "python":
            with (tmp_path / text.splitlines()[0].removeprefix("# ")).open("a") as file:
                file.write(text)
        else:
            printed += "".join(python(tmp_path, *shlex.split(line)[1:]) for line in text.splitlines())
    assert {"Sent receipt 7", "Found 1 test(s).", "It ran"} <= set(printed.splitlines())


@pytest.mark.parametrize("page", ["schedules.md", "jobs.md", "long-jobs.md", "testing.md"])
def test_a_pages_examples_run(db, page):
    scheduler.register_job_function("report", print, replace=True)
    examples = [text for language, text in blocks(page) if language == "python"]
    assert examples
    exec("\n".join(examples), {"__name__": "shop.jobs"})


def test_the_reference_names_every_option_setting_field_and_error():
    text = (DOCS / "reference.md").read_text()
    names = [*CONFIG, *(each.name.upper() for each in fields(Settings))]
    names += [each.name for each in (*fields(JobInfo), *fields(RunInfo))]
    names += [name for name in django_chronis.__all__ if name.endswith(("Error", "Warning"))]
    assert [name for name in names if f"`{name}`" not in text] == []
