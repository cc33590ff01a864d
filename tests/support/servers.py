"""An HTTP server on loopback whose answers a test sets."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    status: int = 200
    body: object = ""
    headers: tuple = ()


class Asked(NamedTuple):
    line: str
    headers: dict
    body: bytes


class Api(ThreadingHTTPServer):
    """`routes` maps "GET /a?b=1" to JSON, a `Reply`, or a function of the request handler."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.asked = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.stop()

    @property
    def lines(self):
        return [asked.line for asked in self.asked]


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        line = f"{self.command} {self.path}"
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked.append(Asked(line, dict(self.headers), self.body))
        reply = self.server.routes.get(line, Reply(404, {"error": "No such record"}))
        with suppress(ConnectionError):
            self.send(reply(self) if callable(reply) else reply)

    def send(self, reply):
        status, body, headers = reply if isinstance(reply, Reply) else Reply(200, reply)
        self.send_response(status)
        usual = "text/plain" if isinstance(body, str) else "application/json"
        for name, value in {"Content-Type": usual, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass
