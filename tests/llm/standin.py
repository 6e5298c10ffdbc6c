"""An OpenAI-compatible endpoint that plays a script. A reply is a status, or a list of steps."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL, CUT = object(), object()


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def saying(*pieces):
    return [*pieces, delta("stop")]


def calling(name, arguments):
    """The arguments come in two parts, as a model's do."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    first = {"index": 0, "id": "c1", "type": "function", "function": {"name": name, "arguments": text[:5]}}
    rest = {"index": 0, "function": {"arguments": text[5:]}}
    return [delta(tool_calls=[first]), delta(tool_calls=[rest]), delta("tool_calls")]


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.headers = [], [], []
        self.ended = threading.Event()

    def turns(self, at=-1):
        return [(turn["role"], turn["content"]) for turn in self.requests[at]["messages"] if turn["role"] != "system"]

    def tools(self, at=-1):
        return {tool["function"]["name"]: tool["function"] for tool in self.requests[at].get("tools", ())}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.close_connection = True
        reply = self.server.script.pop(0)
        if reply is STALL:
            self.server.ended.wait()
        elif isinstance(reply, int):
            self._refuse(reply)
        else:
            self._stream(reply)

    def _refuse(self, status):
        body = json.dumps({"error": {"message": f"No, {self.headers['Authorization']}"}}).encode()
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, steps):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for step in steps:
            if step is STALL:
                self.server.ended.wait()
            if step in (STALL, CUT):
                return
            if callable(step):
                step()
            elif isinstance(step, bytes):
                self._send(step)
            else:
                self._send(json.dumps(delta(content=step) if isinstance(step, str) else step).encode())
        self._send(b"[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, data):
        event = b"data: %b\n\n" % data
        self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))

    def log_message(self, *_):
        pass
