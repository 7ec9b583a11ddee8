import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.processes import ROOT, Process, wait_until

pytestmark = pytest.mark.once
README = (ROOT / "README.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", README, re.DOTALL)[1]


def environment(folder):
    env = {**os.environ, "CHRONIS_DB": str(folder / "store.sqlite3")}
    env.pop("DJANGO_SETTINGS_MODULE", None)
    return env


def run(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], env=environment(cwd), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_first_example_says_hello_in_a_new_site(tmp_path):
    run("-m", "django", "startproject", "mysite", ".", cwd=tmp_path)
    run("manage.py", "startapp", "shop", cwd=tmp_path)
    with (tmp_path / "mysite/settings.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["django_chronis", "shop"]')
    (tmp_path / "shop/jobs.py").write_text(block("python"))
    migrate, run_scheduler = (shlex.split(line)[1:] for line in block("sh").splitlines())
    run(*migrate, cwd=tmp_path)

    command = [sys.executable, "-u", tmp_path / run_scheduler[0], *run_scheduler[1:]]
    worker = Process(command, environment(tmp_path), tmp_path / "worker")
    try:
        wait_until(lambda: "shop.jobs.say_hello succeeded" in worker.stderr)
    finally:
        status = worker.stop()
    assert status == 0
    assert "Hello" in (worker.stdout + worker.stderr).splitlines()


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
