"""A loopback server that stands in for every service."""

import io
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import av
import numpy as np
import pytest

from onrecord.fetchers import web


@dataclass
class Request:
    path: str
    query: dict
    body: object
    headers: dict


@dataclass
class Service:
    """`routes` gives a path's content, or a function of the request that gives it.

    `faults` gives what a path answers first: (status, headers, body), or "cut" for half a body.
    """

    url: str = ""
    routes: dict = field(default_factory=dict)
    faults: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def answer(self, request):
        self.requests.append(request)
        fault = self.faults[request.path].pop(0) if self.faults.get(request.path) else None
        if isinstance(fault, tuple):
            return fault
        content = self.routes.get(request.path)
        content = content(request) if callable(content) else content
        if content is None or isinstance(content, tuple):
            return content or (404, {}, b"")
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        start = int(request.headers.get("Range", "=0-").split("=")[1].split("-")[0])
        headers = {"Content-Length": len(content) - start}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return 206 if start else 200, headers, content[start : len(content) // 2 if fault else None]


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    service = Service()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, sent = (
                urlsplit(self.path),
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
            )
            query, body = dict(parse_qsl(url.query)), json.loads(sent or "null")
            status, headers, content = service.answer(Request(url.path, query, body, self.headers))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses taken, on a clock that moves only by them."""
    waits = []
    monkeypatch.setattr(web, "sleep", waits.append)
    monkeypatch.setattr(web, "monotonic", lambda: sum(waits))
    return waits


@pytest.fixture(scope="session")
def broadcast():
    """Two seconds of sound and picture, as an MPEG transport stream."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mpegts") as file:
        picture = file.add_stream("mpeg2video", 25, width=32, height=32)
        sound = file.add_stream("aac", 16_000, layout="mono")
        file.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        tone = np.sin(np.arange(32_000, dtype=np.float32) / 5)[None]
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        file.mux([*sound.encode(frame), *sound.encode(), *picture.encode()])
    return buffer.getvalue()


@pytest.fixture
def names(tmp_path):
    """The files that a build would see."""
    return lambda: sorted(p.name for p in tmp_path.iterdir() if not p.name.startswith("."))
