"""An endpoint on loopback for `probe` and `verify --live`: the simulation, with chosen faults."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from migrate_responses.verify.model import service
from migrate_responses.verify.model.answer import answer
from migrate_responses.verify.model.ask import Refused
from migrate_responses.verify.model.service import Request


def faithful(request, **cues):
    try:
        ask = service.read(request, True)
    except Refused as refusal:
        return service.error(400, str(refusal))
    if rule := request.body.get("instructions"):  # it obeys by repeating them
        cues = {"say": rule} | cues
    return service.render(request, answer(ask, cues))


@contextmanager
def serving(respond=faithful):
    """Gives the base URL, and the list of the requests that arrive."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            received.append(Request(f"http://127.0.0.1{self.path}", headers, body))
            if (reply := respond(received[-1])) is None:
                return
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Location", "/moved")
            self.end_headers()
            self.wfile.write(reply.content)

        def do_GET(self):
            received.append(Request(f"http://127.0.0.1{self.path}", {}, {}))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", received
        finally:
            server.shutdown()
