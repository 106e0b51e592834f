"""Making a dataset before it has a row, so that its masking is set when the first trace comes."""

from collections.abc import Sequence

from django.db import transaction

from evalapp.files.imports.importing import dataset_name_for
from evalapp.masking.policy import change_policy, policy_of
from labeling.accounts.models import User
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming


@transaction.atomic
def make_dataset(
    user: User | None, name: str, patterns: Sequence[str] | None = None
) -> tuple[Dataset, bool]:
    """Returns the dataset and whether it is new. Refuses the name of another team's dataset.

    `user` is None for a command. `patterns` are the dataset's masking patterns.
    """
    with blaming("name"):
        dataset, is_new = Dataset.objects.get_or_create(name=dataset_name_for(user, name))
        if not is_new:
            dataset_name_for(user, name)  # Another team may have made it since the first look.
    if is_new:
        if user:
            dataset.members.add(user)
        record(Kind.SETTING, "Made the dataset.", dataset)
        change_policy(dataset, patterns=patterns)
    elif patterns and list(patterns) != policy_of(dataset).patterns.splitlines():
        refusal = f"{dataset} exists, with other patterns. Change its masking instead."
        raise InputError(refusal).at("patterns")
    return dataset, is_new
