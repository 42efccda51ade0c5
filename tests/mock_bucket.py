"""Google Cloud Storage's JSON API on loopback, as far as gcsfs needs it. The bucket is gs://lab."""

import contextlib
import http.server
import json
import sys
import threading
import urllib.parse

import fsspec
import pytest
from etils.epath import backend

# With these, gcsfs looks for no credentials and asks no other server anything.
ISOLATION = {
    "GCSFS_NO_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "NO_GCE_CHECK": "true",
    "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
    "EPATH_USE_TF": "false",
}


class Bucket(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects: dict[str, bytes] = {}
        self.requests: list[str] = []
        self.forbidden: set[str] = set()  # methods

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # gcsfs drops requests that it raced
            super().handle_error(*request)

    def describe(self, name):
        size = str(len(self.objects[name]))
        return {"kind": "storage#object", "bucket": "lab", "name": name, "size": size}

    def listing(self, prefix="", delimiter="", **_):
        items, folders = [], set()
        for name in sorted(name for name in list(self.objects) if name.startswith(prefix)):
            rest = name.removeprefix(prefix)
            if delimiter and delimiter in rest:
                folders.add(prefix + rest.split(delimiter)[0] + delimiter)
            else:
                items.append(self.describe(name))
        return {"kind": "storage#objects", "items": items, "prefixes": sorted(folders)}


class Handler(http.server.BaseHTTPRequestHandler):
    server: Bucket

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(f"{self.command} {self.path}")
        status, content = self.answer(body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = respond

    def answer(self, body):
        bucket, url = self.server, urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        name, _, key = url.path.partition("/b/")[2].partition("/o")
        key = urllib.parse.unquote(key.removeprefix("/"))
        if self.command in bucket.forbidden:
            return 403, {"error": {"code": 403, "message": "ada@lab lacks storage.objects access."}}
        if name != "lab" or (key and key not in bucket.objects):
            return 404, {"error": {"code": 404, "message": "Not Found"}}
        if self.command == "POST":
            boundary = self.headers.get_param("boundary").encode()
            about, content = (p.split(b"\n\n", 1)[1] for p in body.split(b"--" + boundary)[1:3])
            key = json.loads(about)["name"]
            bucket.objects[key] = content[:-1]
        elif self.command == "DELETE":
            del bucket.objects[key]
            return 200, {}
        elif not key:
            return 200, bucket.listing(**query)
        return 200, bucket.objects[key] if query.get("alt") == "media" else bucket.describe(key)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    """Points gs:// at a new, empty mock."""
    with Bucket() as server, pytest.MonkeyPatch.context() as patch:
        client = {"token": "anon", "endpoint_url": f"http://127.0.0.1:{server.server_port}"}
        for name, value in (ISOLATION | {"FSSPEC_GCS": json.dumps(client)}).items():
            patch.setenv(name, value)
        patch.setenv("STORAGE_EMULATOR_HOST", client["endpoint_url"])
        patch.setitem(fsspec.config.conf, "gcs", client)
        fsspec.get_filesystem_class("gs").clear_instance_cache()
        backend.fsspec_backend._get_filesystem.cache_clear()  # it has the last mock's port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket():
    with serving() as server:
        yield server


@pytest.fixture(params=["disk", "bucket"])
def storage(request, tmp_path):
    """An empty folder of each kind, as text."""
    if request.param == "disk":
        return str(tmp_path)
    request.getfixturevalue("bucket")
    return "gs://lab/top"
