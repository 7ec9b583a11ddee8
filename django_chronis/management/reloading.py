"""`run_scheduler --reload`: Django's autoreloader notices a change, and the process then replaces itself.

Django's own way of restarting would kill the runs under way, and would end for good on a typo in `jobs.py`.
"""

import os
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from django.utils import autoreload

from django_chronis.execution.forks import flush_output
from django_chronis.logs import logger

_TRIAL = "DJANGO_CHRONIS_RELOAD_TRIAL"


def is_trial() -> bool:
    """Whether this process is only to show that the new code loads, and passes the system checks."""
    return _TRIAL in os.environ


class Reloader:
    def __init__(self) -> None:
        # Noted now, since a job may change them.
        self._command = [str(each) for each in autoreload.get_child_arguments()]
        self._folder, self._variables = os.getcwd(), dict(os.environ)
        self.has_new_code = False

    def watch(self, stop: Callable[[], object]) -> None:
        """Call `stop` once the code has changed and can be loaded."""
        watcher = autoreload.get_reloader()

        def changed(file_path: Path, **others: object) -> bool:
            if not self.has_new_code and self._loads(file_path):
                self.has_new_code = True
                stop()
            return True  # Or Django would exit.

        autoreload.file_changed.connect(changed, sender=watcher, weak=False)
        threading.Thread(target=watcher.run_loop, name="chronis-reload", daemon=True).start()
        logger.info("Watching for changes to the code.")

    def restart(self) -> NoReturn:
        flush_output()
        os.chdir(self._folder)
        os.execve(self._command[0], self._command, self._variables)

    def _loads(self, changed: Path) -> bool:
        logger.info("%s changed, reloading.", changed)
        variables = {**self._variables, _TRIAL: "1"}
        trial = subprocess.run(self._command, cwd=self._folder, env=variables, capture_output=True, errors="replace")
        if trial.returncode:
            logger.error("The new code cannot be loaded, so the old goes on running:\n%s", trial.stderr.rstrip())
        return not trial.returncode
