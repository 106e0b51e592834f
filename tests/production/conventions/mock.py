"""Stands in for OpenAI, Bedrock and Pinecone, and keeps the OTLP requests that it is sent."""

import gzip
import json
import struct
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "The limit is 12."
CHUNKS = [f"Chunk {number} says to write to help@example.com." for number in (2, 0, 1)]
REFERENCES = [{"content": {"text": text}} for text in CHUNKS]
# Two sentences of the answer cite the same chunk.
CITATIONS = [{"retrievedReferences": REFERENCES[:2]}, {"retrievedReferences": REFERENCES[1:]}]


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exports = []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        if self.path.endswith(("/v1/traces", "/v1/logs")):
            self.server.exports.append((self.path, self.headers["Authorization"], body))
            reply = b""
        elif self.path == "/v1/metrics":
            reply = b""
        elif self.path == "/retrieveAndGenerateStream":
            reply = event("output", {"text": ANSWER})
            reply += b"".join(event("citation", citation) for citation in CITATIONS)
        else:
            reply = json.dumps(reply_to(self.path, json.loads(body))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def reply_to(path, request):
    if path == "/retrieveAndGenerate":
        citations = [] if request["input"]["text"] == "Cite nothing." else CITATIONS
        return {"sessionId": "bedrock-1", "output": {"text": ANSWER}, "citations": citations}
    if path.endswith("/retrieve"):
        return {"retrievalResults": REFERENCES}
    if path == "/query":
        matches = [{"id": text[6], "score": 0.5, "metadata": {"text": text}} for text in CHUNKS]
        return {"matches": matches, "namespace": "", "usage": {"readUnits": 1}}
    choice = {"message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
    if request.get("tools") and request["messages"][-1]["role"] != "tool":
        function = {"name": "plan", "arguments": '{"user": "zoë@example.com"}'}
        calls = [{"id": "call_1", "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        choice = {"message": message, "finish_reason": "tool_calls"}
    return {
        "id": f"reply-{len(request['messages'])}",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [choice | {"index": 0}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12},
    }


def event(kind, payload):
    """One message in AWS's binary event stream."""
    headers = b""
    for name, value in ((":event-type", kind), (":message-type", "event")):
        headers += struct.pack(">B", len(name)) + name.encode()
        headers += struct.pack(">BH", 7, len(value)) + value.encode()
    body = json.dumps(payload).encode()
    message = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))
