"""What a user installs, in empty environments outside the checkout. Needs uv and git."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from email import message_from_bytes

import pytest

from tests.processes import ROOT

pytestmark = [pytest.mark.services, pytest.mark.once]

JOBS = """
from pathlib import Path
from django_chronis import scheduler

@scheduler.function("greet")
def greet(name):
    Path("greeting").write_text(f"Hello, {name}")
"""
SCHEDULE = """
from django.utils import timezone
from django_chronis import scheduler

scheduler.once(timezone.now()).config(if_missed="run_once", timeout=60).run("greet", "Ada")
"""


def run(*command, cwd):
    ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "CHRONIS_DB", "PYTHONPATH", "VIRTUAL_ENV", "GIT_DIR")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The wheel is built from the sdist, as an installer would."""
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--python", sys.executable, "--out-dir", folder, ROOT, cwd=folder)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def git_url(folder):
    """Of a repository made from the files as they are now, committed or not."""
    shutil.copytree(ROOT / "django_chronis", folder / "django_chronis")
    for name in ".gitignore", "LICENSE", "README.md", "pyproject.toml":
        shutil.copy(ROOT / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    run("git", *author, "commit", "--no-gpg-sign", "--message", "Everything", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def programs(request, dist, tmp_path_factory):
    """The bin folder of an environment that has the package and no extras."""
    folder = tmp_path_factory.mktemp(request.param)
    source = dist["wheel"] if request.param == "wheel" else git_url(folder / "repository")
    run("uv", "venv", "--python", sys.executable, "venv", cwd=folder)
    run("uv", "pip", "install", "--python", "venv", source, cwd=folder)
    return folder / "venv" / "bin"


def test_the_wheel_and_the_sdist_hold_every_file_of_the_package(dist):
    paths = [path for path in (ROOT / "django_chronis").rglob("*") if "__pycache__" not in path.parts]
    expected = {path.relative_to(ROOT).as_posix() for path in paths if path.is_file()}
    assert {"templates", "static", "migrations", "py.typed"} <= {name.split("/")[1] for name in expected}
    with zipfile.ZipFile(dist["wheel"]) as wheel, tarfile.open(dist["sdist"]) as sdist:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        assert {name.partition("/")[2] for name in sdist.getnames()} >= expected | {"LICENSE", "README.md"}


def test_the_wheel_offers_the_documented_extras(dist):
    with zipfile.ZipFile(dist["wheel"]) as wheel:
        (name,) = [name for name in wheel.namelist() if name.endswith("/METADATA")]
        extras = message_from_bytes(wheel.read(name)).get_all("Provides-Extra")
    assert " ".join(sorted(extras)) == "all holidays mcp metrics mysql opentelemetry postgres redis sentry tasks travel"


@pytest.mark.parametrize("programs", ["wheel", "git"], indirect=True)
def test_a_job_runs_in_a_new_site(programs, tmp_path):
    run(programs / "django-admin", "startproject", "mysite", ".", cwd=tmp_path)
    with (tmp_path / "mysite" / "settings.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["django_chronis", "mysite"]\n')
    (tmp_path / "mysite" / "jobs.py").write_text(JOBS)
    for arguments in ["migrate"], ["shell", "-c", SCHEDULE], ["run_scheduler", "--once"]:
        run(programs / "python", "manage.py", *arguments, cwd=tmp_path)
    assert (tmp_path / "greeting").read_text() == "Hello, Ada"


@pytest.mark.parametrize("programs", ["wheel", "git"], indirect=True)
def test_a_rule_fires_through_agent_scheduler(programs, tmp_path):
    def command(*arguments):
        return json.loads(run(programs / "agent-scheduler", "--db", "rules.sqlite3", *arguments, cwd=tmp_path))

    rule = command("create", "--title", "tea", "--in", "10m", "--payload", '{"cups": 2}')
    event = command("run-due", "--now", rule["next_fire_at"])
    assert (event["type"], event["rule_id"], event["payload"]) == ("scheduler.fire", rule["id"], {"cups": 2})


@pytest.mark.parametrize("programs", ["wheel"], indirect=True)
def test_a_plain_script_runs_with_only_the_wheel(programs, tmp_path):
    script = shutil.copy(ROOT / "tests" / "api" / "standalone_script.py", tmp_path)
    assert run(programs / "python", script, cwd=tmp_path).splitlines()[-1] == "ok"
