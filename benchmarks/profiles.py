"""Sampling our own process with py-spy, and a summary of where its Python time went."""

import re
from collections import Counter
from pathlib import Path

from benchmarks.environments import program

_SHOWN = 30


def sampler(stacks: Path) -> list[str]:
    """What to put before a command. It samples the thread that holds the GIL, and does not pause the process."""
    stacks.parent.mkdir(parents=True, exist_ok=True)
    options = ["--gil", "--nonblocking", "--function", "--rate", "500", "--format", "raw"]
    return [program("py-spy", "py-spy"), "record", *options, "--output", str(stacks.resolve()), "--"]


def summary(stacks: Path) -> str:
    own, within = Counter[str](), Counter[str]()
    for line in stacks.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        is_start_up = "threading.py" not in stack and re.search(r"importlib\._bootstrap|run_checks", stack)
        if stack and not is_start_up:
            frames = stack.split(";")
            own[frames[-1]] += int(count)
            within.update(dict.fromkeys(frames, int(count)))
    lines = [f"{stacks}: {own.total()} samples, leaving out the main thread's imports and checks"]
    for title, counts in ("In the function itself", own), ("In the function and what it calls", within):
        lines += ["", title, *(f"{count / own.total():6.1%}  {frame}" for frame, count in counts.most_common(_SHOWN))]
    return "\n".join(lines)
