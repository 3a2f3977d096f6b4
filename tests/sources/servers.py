"""Servers on loopback: PostgreSQL, MariaDB, a Dask cluster, and a mock of the three object stores."""

import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

PASSWORD = "dummy/p@ss-word"
SECRET = "ZHVtbXktc2VjcmV0"
TOKEN = "dummy-session-token"
_MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres():
    """Yield the URL of an empty database. PostgreSQL refuses to run as root."""
    programs, port = postgres_programs(), free_port()
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)

        def call(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=home, user=user, check=True, capture_output=True)

        call("initdb", "-U", "analyst", "--pwfile=password", "--auth=password", "-EUTF8", "--no-locale", "-N")
        options = f"-F -h 127.0.0.1 -p {port} -k ''"
        call("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        try:
            yield f"postgresql://analyst:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


def mariadb_program():
    return shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")


@contextmanager
def mariadb():
    """Yield the URL of an empty database, whose user may do anything to it."""
    port = free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        options = ["--no-defaults", f"--datadir={home}/data", "--innodb-log-file-size=4M"]
        subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], check=True, capture_output=True)
        Path(home, "init.sql").write_text(
            f"create database bank;\ncreate user analyst@'127.0.0.1' identified by '{PASSWORD}';\n"
            "grant all on bank.* to analyst@'127.0.0.1';\n"
        )
        options += ["--user=root"] if os.geteuid() == 0 else []
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={home}/socket"]
        options += ["--skip-name-resolve", f"--init-file={home}/init.sql"]
        with subprocess.Popen([mariadb_program(), *options], stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any("ready for connections" in line for line in server.stderr), "MariaDB did not start"
                yield f"mysql+pymysql://analyst:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/bank"
            finally:
                server.kill()


@contextmanager
def freezing(url, trigger):
    """Yield the URL of a relay to a database, which falls silent once the client has sent `trigger`."""
    port, done = urlsplit(url).port, threading.Event()

    def relay():
        with (
            suppress(OSError),
            listener.accept()[0] as client,
            socket.create_connection(("127.0.0.1", port)) as server,
        ):
            while trigger:
                sender = select.select([client, server], [], [])[0][0]
                data = sender.recv(65536)
                if not data or (sender is client and trigger in data):
                    break
                (server if sender is client else client).sendall(data)
            done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        try:
            yield url.replace(f":{port}/", f":{listener.getsockname()[1]}/")
        finally:
            done.set()


@contextmanager
def cluster(folder, variables=None, workers=2):
    """Yield a scheduler and one-thread workers, each with its own working and temporary folder."""
    from distributed import Client

    card, processes = folder / "scheduler.json", []
    clean = {name: value for name, value in os.environ.items() if not is_about_a_store(name)}

    def start(*arguments):
        home = folder / str(len(processes))
        home.mkdir()
        dask = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        dask += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
        environment = clean | (variables or {}) | {"IS_WORKER": "1", "TMPDIR": str(home)}
        processes.append(subprocess.Popen(dask, cwd=home, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(workers):
            start("worker", "--nthreads", "1", "--no-nanny")
        with Client(scheduler_file=str(card), set_as_default=False, timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
        address = json.loads(card.read_text())["address"]
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def is_about_a_store(variable):
    return variable.startswith(("AWS_", "AZURE_", "GOOGLE_")) or variable.lower().endswith("_proxy")


class Store(ThreadingHTTPServer):
    """Lists and serves the files below a folder. `fault` is None, 'refuse', 'cut' or 'stall'."""

    request_queue_size = 128

    def serve(self, root):
        self.root, self.fault, self.asked = root, None, []
        self.on_get = lambda: None
        self.is_unchanging = False
        """For benchmarks: tag an object without reading it."""
        self.tokens = set()
        self.fetched = []
        """The token and the path of each request for an object's bytes."""
        self.markers = []
        """The keys of empty objects, which end in a slash."""
        self.busy = {}
        """For how many seconds after the first request a path with a given ending is answered with 503."""
        self._first_asked = {}

    def tag(self, file):
        return str(file.stat().st_mtime_ns) if self.is_unchanging else sha256(file.read_bytes()).hexdigest()

    def is_busy(self, path):
        ending = next((ending for ending in self.busy if path.endswith(ending)), None)
        now = time.monotonic()
        return ending and now - self._first_asked.setdefault(ending, now) < self.busy[ending]

    def environment(self):
        """Dummy credentials. Every endpoint, and every metadata address, is this server."""
        host = f"127.0.0.1:{self.server_port}"
        urls = ("AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT", "AWS_EC2_METADATA_SERVICE_ENDPOINT")
        urls += ("GOOGLE_BASE_URL", "AZURE_STORAGE_ENDPOINT", "AZURE_MSI_ENDPOINT")
        return dict.fromkeys(urls, f"http://{host}") | {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": TOKEN,
            "AWS_REGION": "eu-west-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GOOGLE_BEARER_TOKEN": TOKEN,
            "GCE_METADATA_HOST": host,
            "GCE_METADATA_IP": host,
            "AZURE_STORAGE_ACCOUNT_NAME": "dummy",
            "AZURE_STORAGE_ACCOUNT_KEY": SECRET,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        query, path = dict(parse_qsl(url.query)), self.server.root / unquote(url.path).lstrip("/")
        self.server.asked.append(url.path)
        self.server.tokens.add(self.headers.get("x-amz-security-token"))
        if self.server.is_busy(url.path):
            self._answer(503, b"<Error><Code>SlowDown</Code></Error>")
        elif self.server.fault == "refuse":
            # As the real ones do, it repeats the request, tokens and all.
            body = f"<Error><Code>AccessDenied</Code><Request>{self.headers}</Request></Error>"
            self._answer(403, body.encode())
        elif "list-type" in query or "comp" in query:
            self._answer(200, _listing(path, query, self.server).encode())
        elif not path.is_file():
            self._answer(404, b"")
        else:
            with path.open("rb") as file:
                self._object(file, path.stat().st_size, self.server.tag(path))

    do_HEAD = do_PUT = do_GET

    def _object(self, file, size, tag):
        headers = {"ETag": f'"{tag}"', "Last-Modified": _MODIFIED}
        if self.command == "GET":
            self.server.fetched.append((self.headers.get("x-amz-security-token"), urlsplit(self.path).path))
            self.server.on_get()
        if self.headers.get("If-Match", headers["ETag"]) != headers["ETag"]:
            self._answer(412, b"<Error><Code>PreconditionFailed</Code></Error>")
            return
        if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
            low = int(asked[1]) if asked[1] else max(size - int(asked[2]), 0)
            file.seek(low)
            piece = file.read(int(asked[2]) + 1 - low if asked[1] and asked[2] else -1)
            span = {"Content-Range": f"bytes {low}-{low + len(piece) - 1}/{size}"}
            self._answer(206, piece, headers | span)
        else:
            self._answer(200, file.read(), headers)

    def _answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            broken = headers and self.server.fault in ("cut", "stall")
            with suppress(OSError):
                self.wfile.write(body[: len(body) // 2] if broken else body)
                if broken and self.server.fault == "stall":
                    self.rfile.read(1)  # until the client hangs up


def _listing(bucket, query, server):
    prefix = query.get("prefix", "")
    below = (bucket / prefix.rpartition("/")[0]).rglob("*")
    files = {file.relative_to(bucket).as_posix(): file for file in below if file.is_file()}
    objects = {name: (file.stat().st_size, server.tag(file)) for name, file in files.items()}
    objects |= dict.fromkeys(server.markers, (0, "marker"))
    found = [
        (escape(name), *objects[name])
        for name in sorted(objects)
        if name.startswith(prefix) and name > query.get("start-after", "")
    ]
    if "comp" in query:
        blobs = "".join(
            f"<Blob><Name>{name}</Name><Properties><Last-Modified>{_MODIFIED}</Last-Modified><Etag>{tag}</Etag>"
            f"<Content-Length>{size}</Content-Length><Content-Type>a/b</Content-Type></Properties></Blob>"
            for name, size, tag in found
        )
        return f"<EnumerationResults><Blobs>{blobs}</Blobs></EnumerationResults>"
    objects = "".join(
        f'<Contents><Key>{name}</Key><Size>{size}</Size><ETag>"{tag}"</ETag>'
        "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
        for name, size, tag in found
    )
    return f"<ListBucketResult>{objects}</ListBucketResult>"


@contextmanager
def store():
    with Store(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
