"""Running Python programs in a folder of their own, away from the test site."""

import os
import subprocess
import sys


def python(folder, *arguments, **environment):
    """The program's stdout. Fails unless it exits with 0."""
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
