"""A stand-in for a model server, on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class StandIn(ThreadingHTTPServer):
    """Keeps every request, and answers with `answer(request)`: a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.paths = [], [], []
        self.reply_headers = {"Retry-After-Ms": "1"}
        self.answer = lambda request: self.says("echo " + request["messages"][-1]["content"])

    @staticmethod
    def says(content, finish_reason="stop", **fields):
        choice = {"message": {"content": content}, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 11, "completion_tokens": 3}
        return 200, {"choices": [choice], "usage": usage} | fields

    def handle_error(self, request, client_address):
        """A client that timed out has hung up; that is the test's point, not a fault."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        self.send(*self.server.answer(request))

    def send(self, status, body):
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_text else "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in self.server.reply_headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def no_model_settings(monkeypatch):
    monkeypatch.setattr("planexec_kit.runtime.values.given_keys", [])
    for name in list(os.environ):
        if name.startswith(("PLANEXEC_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.shutdown()
