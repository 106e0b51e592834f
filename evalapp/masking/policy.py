"""Reads and changes how a dataset is masked, and builds the masker that follows from that."""

from collections.abc import Sequence

from django.utils.crypto import salted_hmac

from evalapp.masking.masker import Masker
from evalapp.masking.models import Policy
from evalapp.masking.patterns import parse_patterns
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import blaming


def policy_of(dataset: Dataset) -> Policy:
    return Policy.objects.filter(dataset=dataset).first() or Policy(dataset=dataset)


def masker_with(patterns: str = "") -> Masker:
    key = salted_hmac("evalapp placeholders", "", algorithm="sha256").digest()
    return Masker(key, parse_patterns(patterns))


def masker_for_traces(dataset: Dataset) -> Masker | None:
    policy = policy_of(dataset)
    return masker_with(policy.patterns) if policy.masks_traces else None


def masker_for_files(dataset_name: str) -> Masker:
    """Takes a name, because an import may be about to make the dataset."""
    policy = Policy.objects.filter(dataset__name=dataset_name.strip()).first()
    return masker_with(policy.patterns if policy else "")


def change_policy(
    dataset: Dataset, *, masks_traces: bool | None = None, patterns: Sequence[str] | None = None
) -> Policy:
    """An argument of None changes nothing. New patterns replace the earlier ones."""
    policy = policy_of(dataset)
    if masks_traces is not None:
        policy.masks_traces = masks_traces
    if patterns is not None:
        policy.patterns = "\n".join(patterns).strip()
        with blaming("patterns"):
            parse_patterns(policy.patterns)
    if masks_traces is not None or patterns is not None:
        save_policy(policy)
    return policy


def save_policy(policy: Policy) -> None:
    policy.dataset.require_open()
    policy.save()
    state = "on" if policy.masks_traces else "off"
    record(Kind.SETTING, f"Saved the masking, which is {state} for traces.", policy.dataset)
