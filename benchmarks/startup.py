"""How long `create` and `list` take from a shell, against a bare `django.setup()`. The target is at most 1.5 times.

python benchmarks/startup.py [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 1.5
BASELINE = "django.setup()"
SETUP = "import django; from django.conf import settings; settings.configure(); django.setup()"


def measure(rounds: int) -> dict[str, float]:
    """Median seconds. The commands take turns, so that a change in load touches them alike."""
    with tempfile.TemporaryDirectory() as folder:
        program = [str(Path(sys.executable).with_name("agent-scheduler")), "--db", f"{folder}/store.sqlite3"]
        commands = {
            BASELINE: [sys.executable, "-c", SETUP],
            "create": [*program, "create", "--title", "check the draft", "--in", "10m", "--payload", '{"a": 1}'],
            "list": [*program, "list"],
        }
        # Compiled modules are cached, as in any installed package.
        unset = ("DJANGO_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")
        env = {name: value for name, value in os.environ.items() if name not in unset}
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(rounds + 1):
            for name, command in commands.items():
                start = time.perf_counter()
                subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}  # The first makes the store.


def main() -> int:
    medians = measure(int(sys.argv[1]) if sys.argv[1:] else 21)
    for name, seconds in medians.items():
        print(f"{name:15} {seconds * 1000:4.0f} ms  {seconds / medians[BASELINE]:.2f}x")
    return 0 if max(medians.values()) <= TARGET * medians[BASELINE] else 1


if __name__ == "__main__":
    sys.exit(main())
