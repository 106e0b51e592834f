"""A module for each subject, with its routes and the schemas of their requests and replies.

The paths of a `dataset_router` lie under /datasets/{dataset_id}, and its routes get that dataset as
`request.dataset`. The paths of a `router` lie at the root of the API.
"""

from evalapp.api.routes.data import datasets, rows, snapshots
from evalapp.api.routes.labelling import kinds, labels, own_questions, queue
from evalapp.api.routes.results import decisions, exports, jobs, reports
from evalapp.api.routes.scoring import alignments, judges, pins, plans, runs, scores

# The OpenAPI document lists the subjects in this order.
SUBJECTS = (
    datasets,
    rows,
    own_questions,
    queue,
    labels,
    kinds,
    plans,
    runs,
    scores,
    pins,
    reports,
    decisions,
    alignments,
    snapshots,
    exports,
    jobs,
    judges,
)
