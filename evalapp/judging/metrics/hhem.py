"""The classifier behind faithfulness with HHEM. Its revisions are part of that metric's pin."""

MODEL = "vectara/hallucination_evaluation_model"
REVISION = "8e4a2e6e96c708cc76c2344f7e4757df2515292c"
FOUNDATION = "google/flan-t5-base"  # it gives the architecture and the tokenizer
FOUNDATION_REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
DEFINITION = {
    "model": MODEL,
    "revision": REVISION,
    "foundation": FOUNDATION,
    "foundation_revision": FOUNDATION_REVISION,
}
