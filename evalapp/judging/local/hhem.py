"""Vectara's HHEM-2.1-Open at a fixed revision, loaded without the code in its repository.

That code wraps a T5 classifier and a prompt. It fetches the latest revision of its foundation
model's tokenizer, and it does not load under transformers 5.
"""

from functools import cache
from typing import Any

from evalapp.judging.local.loading import TOKENIZER_FILES, cannot_load, fetch
from evalapp.judging.metrics.hhem import FOUNDATION, FOUNDATION_REVISION, MODEL, REVISION
from evalapp.judging.outcomes import CannotRun

PROMPT = (
    "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {}\n\nHypothesis: {}"
)
# Pairs of a premise and a claim, with the scores that Vectara's model card gives for them.
PUBLISHED = {
    ("The capital of France is Berlin.", "The capital of France is Paris."): 0.0111,
    ("I am in California", "I am in United States."): 0.6474,
    ("I am in United States", "I am in California."): 0.1290,
}
_TOLERANCE = 0.01
# These two weights are the same, and a checkpoint holds only the first.
_SHARED = "transformer.shared.weight"
_TIED = "transformer.encoder.embed_tokens.weight"


class Classifier:
    """Stands in for Vectara's model class, of which Ragas calls only `predict`."""

    def __init__(self, foundation_folder: str, weights_folder: str) -> None:
        from safetensors.torch import load_file
        from transformers import AutoConfig, AutoTokenizer, T5ForTokenClassification

        stored = load_file(f"{weights_folder}/model.safetensors")
        weights = {name.removeprefix("t5."): tensor for name, tensor in stored.items()}
        self.tokenizer = AutoTokenizer.from_pretrained(foundation_folder)
        self.model = T5ForTokenClassification(AutoConfig.from_pretrained(foundation_folder))
        self.model.load_state_dict({_TIED: weights[_SHARED]} | weights)
        self.model.requires_grad_(False).train(False)

    def predict(self, pairs: list[tuple[str, str]]) -> Any:
        """For each premise and claim, the probability that the claim is consistent with it."""
        prompts = [PROMPT.format(premise, claim) for premise, claim in pairs]
        logits = self.model(**self.tokenizer(prompts, return_tensors="pt", padding=True)).logits
        return logits[:, 0, :].softmax(dim=-1)[:, 1]


@cache
def classifier() -> Classifier:
    """Loads it and checks the published scores, since wrong weights would still give numbers."""
    try:
        foundation = fetch(FOUNDATION, FOUNDATION_REVISION, TOKENIZER_FILES)
        weights = fetch(MODEL, REVISION, ["model.safetensors"])
        loaded = Classifier(foundation, weights)
    except Exception as error:
        raise cannot_load(MODEL, error) from error
    for score, published in zip(loaded.predict(list(PUBLISHED)), PUBLISHED.values(), strict=True):
        if not abs(score - published) <= _TOLERANCE:
            raise CannotRun(
                f"{MODEL} gives {score:.4f} here for an example that its makers score "
                f"{published:.4f}. Install the versions that evalapp[local] names."
            )
    return loaded
