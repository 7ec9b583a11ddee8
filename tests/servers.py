"""A PostgreSQL cluster and a pgbouncer of a test's own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.processes import wait_until

# Neither program will run as root.
_AS_USER = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}


def _program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not installed."
    return found


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="chronis-server-") as folder:
        if _AS_USER:
            shutil.chown(folder, _AS_USER["user"])
        yield Path(folder)


class Cluster:
    def __init__(self, folder):
        self._data, self.port = folder / "data", _free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "-l", str(self._data / "log"), "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    def _run(self, name, *arguments):
        subprocess.run([_program(name), "-D", self._data, *arguments], check=True, capture_output=True, **_AS_USER)


@contextmanager
def cluster():
    with _folder() as folder:
        server = Cluster(folder)
        server.start()
        try:
            yield server
        finally:
            with suppress(subprocess.CalledProcessError):
                server.stop()


@contextmanager
def pgbouncer(database):
    """In transaction mode, with fewer server connections than one worker has threads. Yields its URL."""
    with _folder() as folder:
        port = _free_port()
        target = f"host={database['HOST']} port={database['PORT'] or 5432} dbname={database['NAME']}"
        login = f"user={database['USER']}" + (f" password={database['PASSWORD']}" if database["PASSWORD"] else "")
        (folder / "config").write_text(
            f"[databases]\npooled = {target} {login}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        process = subprocess.Popen([_program("pgbouncer"), "--quiet", folder / "config"], **_AS_USER)
        try:
            wait_until(lambda: _listens(port))
            yield f"postgres://any@127.0.0.1:{port}/pooled"
        finally:
            process.kill()
            process.wait()
