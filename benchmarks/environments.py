"""Each peer's own virtual environment, built once and kept in the user's cache, where every checkout finds it."""

import compileall
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "django-chronis-benchmarks")
_DJANGO = ["django~=6.1", "psycopg[binary,pool]"]
_PACKAGES = {
    "pgqueuer": ["pgqueuer[asyncpg]~=1.6", "asyncpg", "uvloop"],
    "apscheduler": ["apscheduler~=3.11", "sqlalchemy", "psycopg[binary]"],
    "celery": ["celery[redis]~=5.7", "hiredis"],
    "django-ox": ["django-ox~=1.9", *_DJANGO],
    "django-vtasks": ["django-vtasks[valkey]~=3.2", "uvloop", *_DJANGO],
    "django-tasks-db": ["django-tasks-db~=0.13.0", *_DJANGO],
    "dj-queue": ["dj-queue~=0.14.0", *_DJANGO],
    "dbos": ["dbos~=3.4"],
    "py-spy": ["py-spy"],
}
# The package of each peer.
PEERS = {name: name for name in _PACKAGES if name != "py-spy"} | {"django-vtasks-redis": "django-vtasks"}


def compile_checkout() -> None:
    """As pip does for a peer. Where Python may not write bytecode, each import would else compile on the clock."""
    for package in "django_chronis", "benchmarks":
        compileall.compile_dir(ROOT / package, quiet=1)


def python_for(contender: str) -> str:
    return program(PEERS[contender], "python") if contender in PEERS else sys.executable


def program(package: str, name: str) -> str:
    home, wanted = _CACHE / platform.python_version() / package, "\n".join([sys.version, *_PACKAGES[package]])
    python, receipt = home / "bin" / "python", home / "installed.txt"
    if not (python.exists() and receipt.exists()) or receipt.read_text() != wanted:
        print(f"Installing {package} into {home}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *_PACKAGES[package]]
        subprocess.run(install, check=True, timeout=600, stdout=sys.stderr)
        receipt.write_text(wanted)
    return str(home / "bin" / name)


def peer_version(peer: str) -> str:
    ask = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))"
    return subprocess.check_output([python_for(peer), "-c", ask, PEERS[peer]], text=True, timeout=60).strip()
