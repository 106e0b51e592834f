"""Records what two small chat models reply about the first demo rows.

    pip install 'transformers[serving]'
    transformers serve --host 127.0.0.1 --port 8123
    python -m evalapp.demo.record http://127.0.0.1:8123/v1

The demo looks a reply up by its prompt, so record again when a row or a framework's prompt changes.
"""

import json
import sys
from pathlib import Path
from typing import Any

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.stored import request_digest
from evalapp.judging.measurement.measuring import measure
from evalapp.judging.measurement.recording import Case, Recorder
from evalapp.judging.metrics.specs import METRICS

ROWS = Path(__file__).with_name("rows.jsonl")
RECORDINGS = Path(__file__).with_name("recordings.json")
ROW_IDS = ("limit-and-support", "basis-support", "request-limit", "trial-length")
SPEC_BY_MODEL = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "ragas-legacy.faithfulness",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "deepeval.faithfulness",
}


def record(base_url: str, model: str, spec: str) -> dict[str, Any]:
    rows = map(json.loads, ROWS.read_text(encoding="utf-8").splitlines())
    replies = {}
    for row in rows:
        if row["id"] not in ROW_IDS:
            continue
        case = Case(row["question"], row["answer"], row["contexts"])
        recorder = Recorder(case, Endpoint(base_url, model, timeout=900))
        measured = measure(METRICS[spec], {}, recorder)
        print(model, row["id"], measured.returned, measured.value, measured.outcome, flush=True)
        for exchange in recorder.exchanges:
            if exchange.get("status") == 200:
                replies[request_digest(exchange["request"])] = exchange["reply"]
    return {"model": model, "spec": spec, "rows": ROW_IDS, "replies": replies}


if __name__ == "__main__":
    recordings = [record(sys.argv[1], model, spec) for model, spec in SPEC_BY_MODEL.items()]
    RECORDINGS.write_text(json.dumps(recordings, indent=1) + "\n", encoding="utf-8")
