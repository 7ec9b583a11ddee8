import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.processes import ROOT

pytestmark = pytest.mark.once
README = (ROOT / "README.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", README, re.DOTALL)[1]


def run(*arguments, cwd):
    env = {**os.environ, "CHRONIS_DB": str(cwd / "store.sqlite3")}
    env.pop("DJANGO_SETTINGS_MODULE", None)
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_prints_what_the_readme_shows(tmp_path):
    assert run("-c", block("python"), cwd=tmp_path) == block("text")


def test_the_commands_make_a_rule_and_emit_it_when_due(tmp_path):
    create, run_due = (shlex.split(line, comments=True) for line in re.findall(r"^agent-scheduler (.*)", README, re.M))
    rule = json.loads(run("-m", "django_chronis.cli", *create, cwd=tmp_path))
    event = json.loads(run("-m", "django_chronis.cli", *run_due, "--now", rule["next_fire_at"], cwd=tmp_path))
    assert (event["type"], event["payload"]) == ("scheduler.fire", {"text": "Is it done?"})


def test_every_link_between_pages_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {path}#{anchor}")
    assert dead == []
