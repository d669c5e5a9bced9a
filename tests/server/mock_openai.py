"""A mock of OpenAI's API on loopback. A request's `x-mock` header picks a way to misbehave."""

import gzip
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

PATIENCE = 60


class Call(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class MockOpenAI(ThreadingHTTPServer):
    """It answers with the texts in `answers`, and then "Done."."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()

    def reset(self):
        self.calls, self.answers, self.redirect_to = [], [], None
        self.asked, self.go, self.left = Event(), Event(), Event()

    def heard(self, text):
        return any(text.encode() in call.body for call in self.calls)


@contextmanager
def mock_openai():
    with MockOpenAI() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self):
        mock, self.how = self.server, self.headers.get("x-mock")
        mock.asked.set()
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, self._body())
        mock.calls.append(call)
        route = self.path.partition("?")[0].removeprefix("/v1/")
        if self.how == "429":
            error = {"error": {"message": "Slow down.", "code": "rate_limit_exceeded"}}
            return self._whole(error, 429, {"retry-after": "7"})
        if self.how == "redirect":
            return self._whole({}, 307, {"location": mock.redirect_to})
        if self.how == "think":
            return self._await_leaving()
        if self.how == "vanish":
            self.close_connection = True
            return None
        if self.command != "POST" or route not in ("chat/completions", "responses"):
            return self._whole({"id": f"other_{len(mock.calls)}", "object": "list", "data": []})
        text = mock.answers.pop(0) if mock.answers else "Done."
        whole, events = (_response if route == "responses" else _chat)(text, len(mock.calls))
        if self.how == "tool":
            function = {"name": "block_card", "arguments": "{}"}
            calls = [{"id": "call_1", "type": "function", "function": function}]
            whole["choices"][0]["message"] |= {"content": None, "tool_calls": calls}
        return self._stream(events) if b'"stream":true' in call.body else self._whole(whole)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def _body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline() or "0", 16) + 2)[:-2]:
            body += piece
        return body

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"x-request-id": "req_1", "set-cookie": "who=1"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _whole(self, value, status=200, headers=()):
        body, headers = json.dumps(value).encode(), dict(headers)
        if "gzip" in self.headers.get("accept-encoding", ""):
            body, headers["content-encoding"] = gzip.compress(body), "gzip"
        self._head(
            status, headers | {"content-type": "application/json", "content-length": len(body)}
        )
        self.wfile.write(body)

    def _stream(self, events):
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for number, event in enumerate(events):
            data = f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            for piece in data[:20], data[20:]:  # as a network may cut it
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if piece else b"")
            if number == 0 and self.how == "hang":
                return self._await_leaving()
            if number == 0 and self.how in ("pause", "die"):
                assert self.server.go.wait(PATIENCE)
                if self.how == "die":
                    self.close_connection = True
                    return None
        return self.wfile.write(b"0\r\n\r\n")

    def _await_leaving(self):
        self.connection.settimeout(PATIENCE)
        self.rfile.read(1)
        self.close_connection = True
        self.server.left.set()


def _chat(text, number):
    head = {"id": f"chatcmpl-{number}", "created": 1, "model": "mock"}
    message = {"role": "assistant", "content": text}

    def choice(finish, **fields):
        return {"choices": [{"index": 0, "finish_reason": finish, **fields}]}

    chunk = head | {"object": "chat.completion.chunk"}
    events = [chunk | choice(None, delta=message), chunk | choice("stop", delta={}), "[DONE]"]
    return head | {"object": "chat.completion"} | choice("stop", message=message), events


def _response(text, number):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": content}
    whole = {
        **{"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "mock"},
        **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": []},
        **{"status": "completed", "output": [message | {"status": "completed"}]},
    }
    return whole, [
        {"type": "response.created", "sequence_number": 0, "response": whole | {"output": []}},
        {"type": "response.completed", "sequence_number": 1, "response": whole},
    ]
