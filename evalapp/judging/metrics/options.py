"""What the options of all metrics share. Each metric's own are declared beside it.

Options have the frameworks' own names and defaults. A pin stores only the options that differ
from the default, so a default must never change.
"""

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from labeling.oracle.formulas import Oracle

LOCAL = "local"
# DeepEval's names for the fields of a row, with ours.
CASE_FIELDS = {
    "input": "question",
    "actual_output": "answer",
    "retrieval_context": "contexts",
    "expected_output": "reference",
}
# Our names for the fields of a row, with those of Ragas.
SAMPLE_FIELDS = {
    "question": "user_input",
    "answer": "response",
    "contexts": "retrieved_contexts",
    "reference": "reference",
}


LowerCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def oracle_in_place_of(self, usual: Oracle) -> Oracle:
        """Some options make a metric ask another question than it usually does."""
        return usual


class Prompted(Options):
    prompts: int | None = Field(default=None, ge=1, le=10**9)  # a version of a lead's prompts


class Refittable(Prompted):
    weights: str | None = None  # of the judge `local`, as `evalapp align` writes them
