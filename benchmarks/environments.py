"""Each peer's own virtual environment, built once and kept."""

import compileall
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCHEDULER_PEERS = {
    "pgqueuer": ["pgqueuer[asyncpg]~=1.6", "asyncpg", "uvloop"],
    "apscheduler": ["apscheduler~=3.11", "sqlalchemy", "psycopg[binary]"],
    "procrastinate": ["procrastinate~=3.10", "psycopg[binary,pool]"],
    "django-q2": ["django-q2~=1.11", "psycopg[binary]"],
}
TASK_PEERS = {
    "django-tasks-db": ["django-tasks-db~=0.13.0", "django~=6.1", "psycopg[binary,pool]"],
    "dj-queue": ["dj-queue~=0.14.0", "django~=6.1", "psycopg[binary,pool]"],
    "steady-queue": ["steady-queue~=0.3.0", "django~=6.1", "psycopg[binary,pool]"],
}
PEERS = SCHEDULER_PEERS | TASK_PEERS


def compile_checkout() -> None:
    """As pip does for a peer. Where Python may not write bytecode, each import would else compile on the clock."""
    for package in "django_chronis", "benchmarks":
        compileall.compile_dir(ROOT / package, quiet=1)


def python_for(contender: str) -> str:
    if contender not in PEERS:
        return sys.executable
    home, wanted = ROOT / f".venv-benchmark-{contender}", "\n".join([sys.version, *PEERS[contender]])
    python, receipt = str(home / "bin" / "python"), home / "installed.txt"
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {contender} into {home.name}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *PEERS[contender]]
        subprocess.run(install, check=True, timeout=600, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python


def peer_version(peer: str) -> str:
    ask = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))"
    return subprocess.check_output([python_for(peer), "-c", ask, peer], text=True, timeout=60).strip()
