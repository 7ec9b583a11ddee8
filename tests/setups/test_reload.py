import json
from importlib.metadata import version

import pytest

from django_chronis import scheduler
from django_chronis.models import Worker
from tests.history import runs, statuses
from tests.processes import wait_until

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

JOBS = "from django_chronis import scheduler\nscheduler.register_job_function('answer', lambda: %s)\n"


def test_it_outlasts_a_typo_lets_its_run_end_and_restarts_with_the_new_code(site, with_app, tmp_path, journal):
    scheduler.register_job_function("answer", print)
    worker = site.worker("--reload", env=with_app(jobs=JOBS % "'old'"))
    source, under_way = tmp_path / "extra/jobs.py", scheduler.once().run("wait")
    wait_until(lambda: journal("start"))

    def answer():
        job = scheduler.once().run("answer")
        wait_until(lambda: statuses(job) == ["succeeded"])
        return runs(job)[0].result

    source.write_text(JOBS % "(")
    wait_until(lambda: "jobs.py changed" in worker.stderr or source.touch())  # It may not have had its first look yet.
    wait_until(lambda: "SyntaxError" in worker.stderr)
    assert answer() == "old"
    source.write_text(JOBS % "'the new'")
    wait_until(lambda: "Stopping" in worker.stderr)
    journal.open("go")
    assert (answer(), statuses(under_way)) == ("the new", ["succeeded"])
    rule = scheduler.once().emit()
    assert json.loads(wait_until(lambda: worker.stdout))["rule_id"] == rule.job_id
    assert (worker.stop(), Worker.objects.present().count()) == (0, 0)


@pytest.mark.parametrize("program", ["django_chronis.cli", "django chronis", "django run_scheduler"])
def test_each_program_prints_the_packages_version(launch, program):
    process = launch("-m", *program.split(), "--version")
    assert (process.wait(), process.stdout) == (0, f"django-chronis {version('django-chronis')}\n")
