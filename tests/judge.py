"""A chat endpoint on loopback. It is the only thing that the tests fake."""

import ast
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

VERDICTS = {
    "The limit is 20 requests a day.": "contradicted",
    "Unused requests roll over.": "unsupported",
}
IN_DEEPEVAL = {"supported": "yes", "unsupported": "borderline", "contradicted": "no"}
PROSE = "Sure! All in all, the answer looks fine to me."


def completion(content, finish_reason="stop", **message):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, **message}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def verdict_on(claim):
    return VERDICTS.get(claim, "unsupported" if "invented" in claim else "supported")


def sentences(text):
    return re.split(r"(?<=\.) ", text.strip())


def agreeing(request):
    """The step that a request asks for, and the reply of a judge that agrees with the labels."""
    first = next(one["content"] for one in request["messages"] if one["role"] == "user")
    prompt = first if isinstance(first, str) else "".join(part["text"] for part in first)
    if prompt.startswith('{"question"'):
        claims = [
            {"text": text, "verdict": verdict_on(text), "evidence": "12 requests a day"}
            for text in sentences(json.loads(prompt)["answer"])
        ]
        return "drafting", {"claims": claims}
    if prompt.rstrip().endswith("Output:") and "input: {" in prompt:
        given, _ = json.JSONDecoder().raw_decode(prompt.rpartition("input: ")[2])
        if "statements" not in given:
            return "claims", {"statements": sentences(given["answer"])}
        judged = [
            {"statement": one, "reason": "Said so.", "verdict": int(verdict_on(one) == "supported")}
            for one in given["statements"]
        ]
        return "verdicts", {"statements": judged}
    if "AI Output:\n" in prompt:
        answer = prompt.rpartition("AI Output:\n")[2].rpartition("\n\nJSON")[0]
        return "claims", {"claims": sentences(answer)}
    if "\nClaims:\n" in prompt:
        claims = ast.literal_eval(prompt.rpartition("\nClaims:\n")[2].partition("\n")[0])
        judged = [{"verdict": IN_DEEPEVAL[verdict_on(one)], "reason": "Said so."} for one in claims]
        return "verdicts", {"verdicts": judged}
    if "Contradictions:" in prompt:
        return "reason", {"reason": "Because."}
    return "truths", {"truths": ["The project limit is 12 requests a day."]}


class MockJudge(ThreadingHTTPServer):
    """`behave(step, reply, request)` gives a body, (status, body) or (status, body, headers)."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], []
        self.behave = lambda step, reply, request: completion(reply)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def always(self, *answer):
        self.behave = lambda *_: answer if len(answer) > 1 else answer[0]

    def at_step(self, wanted, change):
        self.behave = lambda step, reply, _: completion(change(reply) if step == wanted else reply)

    def handle_error(self, request, client_address):
        """A client that has timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        step, reply = agreeing(request)
        if request["model"] == "prose":
            answer = completion(PROSE)
        else:
            answer = self.server.behave(step, reply, request)
        status, body, *headers = answer if isinstance(answer, tuple) else (200, answer)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
