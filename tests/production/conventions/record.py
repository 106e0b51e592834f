"""Runs the applications under real instrumentations, and records the OTLP that they send.

docs/reference/trace-conventions.md says how to run it.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from threading import Thread

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.production.conventions.mock import Mock

HERE = Path(__file__).parent
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
NAMED_BY_PUBLIC_KEY = {"OTEL_RESOURCE_ATTRIBUTES": ""}
# Each recording's application with its arguments, and its own variables.
RECORDINGS = {
    "genai": (["with_genai.py", "all"], {CAPTURE: "SPAN_ONLY"}),
    "genai-logs": (["with_genai.py", "openai"], {CAPTURE: "EVENT_ONLY"}),
    "genai-no-content": (["with_genai.py", "all"], {}),
    "genai-older": (["with_genai.py", "openai-v2"], {CAPTURE: "true"}),
    "openllmetry": (["with_openllmetry.py"], {}),
    "openllmetry-no-content": (["with_openllmetry.py"], {"TRACELOOP_TRACE_CONTENT": "false"}),
    "openllmetry-older": (["with_openllmetry.py"], {}),
    "langfuse": (["with_langfuse.py"], NAMED_BY_PUBLIC_KEY),
    "langfuse-older": (["with_langfuse.py"], NAMED_BY_PUBLIC_KEY),
    "bedrock": (["with_bedrock.py"], {}),
}


def request_type(path):
    return ExportLogsServiceRequest if path.endswith("logs") else ExportTraceServiceRequest


def run(name, python, mock_url, evalapp_url, token):
    arguments, variables = RECORDINGS[name]
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "HOME": home,
            "MOCK_URL": mock_url,
            "EVALAPP_URL": evalapp_url,
            "TOKEN": token,
            "OTEL_RESOURCE_ATTRIBUTES": f"openinference.project.name={name}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "LANGFUSE_BASE_URL": evalapp_url,
            "LANGFUSE_PUBLIC_KEY": name,
            "LANGFUSE_SECRET_KEY": token,
            "LANGFUSE_MEDIA_UPLOAD_ENABLED": "false",
            "TRACELOOP_BASE_URL": evalapp_url,
            "TRACELOOP_API_KEY": token,
            "TRACELOOP_TELEMETRY": "false",
        }
        command = [python, *arguments]
        subprocess.run(command, cwd=HERE / "applications", env=environment | variables, check=True)


def save(name, exports):
    with (HERE / "recordings" / f"{name}.jsonl").open("w", encoding="utf-8") as file:
        for path, authorization, body in exports:
            request = MessageToDict(request_type(path).FromString(body))
            line = {"path": path, "authorization": authorization, "request": request}
            print(json.dumps(line, ensure_ascii=False, separators=(",", ":")), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the full path of the Python that has the instrumentations")
    parser.add_argument("names", nargs="+", choices=RECORDINGS)
    parser.add_argument("--send-to", metavar="URL", help="a running evalapp; nothing is recorded")
    parser.add_argument("--token", default="TOKEN")
    options = parser.parse_args()
    for name in options.names:
        with Mock() as mock:
            Thread(target=mock.serve_forever, daemon=True).start()
            run(name, options.python, mock.url, options.send_to or mock.url, options.token)
            mock.shutdown()
        if not options.send_to:
            save(name, mock.exports)


if __name__ == "__main__":
    main()
