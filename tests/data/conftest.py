import http.server
import socket
import threading
import types

import pytest


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Empty data and cache folders."""
    monkeypatch.setenv("RSAJAX_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("RSAJAX_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()
    return types.SimpleNamespace(data=tmp_path / "data", cache=tmp_path / "cache")


@pytest.fixture
def server(monkeypatch):
    """A loopback server of `files`. It hangs up halfway through any whose name ends in .cut."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = types.SimpleNamespace(files={}, requests=[])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            state.requests.append(name)
            if name not in state.files:
                self.send_error(404)
                return
            body = state.files[name]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if name.endswith(".cut") else body)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        state.url = lambda name: f"http://127.0.0.1:{httpd.server_port}/{name}"
        yield state
        httpd.shutdown()


@pytest.fixture
def port(monkeypatch):
    """A loopback socket that refuses connections until it is told to listen."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield types.SimpleNamespace(socket=bound, url=f"http://127.0.0.1:{bound.getsockname()[1]}/")
