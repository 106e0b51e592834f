"""A module for each subject, with its routes and the schemas of their requests and replies.

The paths of a `dataset_router` lie under /datasets/{dataset_id}, and its routes get that dataset as
`request.dataset`. The paths of a `router` lie at the root of the API.
"""

from evalapp.api.routes.data import (
    archiving,
    batches,
    datasets,
    imports,
    question_sets,
    rows,
    sampling,
    snapshots,
)
from evalapp.api.routes.labelling import disputes, kinds, labels, own_questions, queue, row_actions
from evalapp.api.routes.results import (
    decisions,
    exports,
    jobs,
    reports,
    reviews,
    thresholds,
    trials,
)
from evalapp.api.routes.scoring import (
    alignments,
    judge_settings,
    judges,
    pins,
    plans,
    prompts,
    runs,
    scores,
)
from evalapp.api.routes.team import audit, members

# The OpenAPI document lists the subjects in this order.
SUBJECTS = (
    datasets,
    archiving,
    rows,
    batches,
    imports,
    sampling,
    own_questions,
    queue,
    labels,
    kinds,
    disputes,
    row_actions,
    reviews,
    plans,
    runs,
    scores,
    pins,
    prompts,
    reports,
    decisions,
    thresholds,
    trials,
    alignments,
    snapshots,
    exports,
    jobs,
    judges,
    judge_settings,
    members,
    audit,
    question_sets,
)
