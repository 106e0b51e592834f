"""Loads each person's vote on the claims, chunks and rows that two people or more have judged."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

from evalapp.comparison.analysis.tables.columns import NO_POSITION
from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.labels import value_of_verdict
from evalapp.comparison.loading.source import LabelSource, RowFacts
from evalapp.comparison.models import BadAnswer
from labeling.oracle.formulas import is_rated, rated

Vote = tuple[int, str, str, int, str, bool]  # a record of `PersonVotes`
_Judged = tuple[int, str, str, int | None, dict[str, bool]]  # the same, with everyone's votes


def load_votes(source: LabelSource, rows: Mapping[int, RowFacts], rule: BadAnswer) -> list[Vote]:
    judged = [*_of_raters(source, rows, rule), *_of_annotators(source, list(rows), rule)]
    return [
        (row_id, oracle, step, NO_POSITION if position is None else position, person, is_good)
        for row_id, oracle, step, position, votes in sorted(judged, key=itemgetter(0))
        if len(votes) > 1
        for person, is_good in votes.items()
    ]


def _of_raters(
    source: LabelSource, rows: Mapping[int, RowFacts], rule: BadAnswer
) -> Iterator[_Judged]:
    rated_rows = [pk for pk, row in rows.items() if any(map(is_rated, row.oracles))]
    for metric, by_row in source.ratings_by_person(rated_rows).items():
        oracle = rated(metric)
        for row_id, ratings in by_row.items():
            yield row_id, oracle, "", None, _as_votes(ratings, oracle, rule)


def _of_annotators(source: LabelSource, row_ids: list[int], rule: BadAnswer) -> Iterator[_Judged]:
    shared_rows = source.rows_of_several_people(row_ids)
    labelled_steps = source.labelled_steps(shared_rows) if shared_rows else set()
    for oracle, spec in rule.catalogue.oracles.items():
        for step in spec.steps:
            step_spec = rule.catalogue.steps[step]
            if step not in labelled_steps:
                continue
            for item in source.verdicts_by_person(step, shared_rows):
                if step_spec.is_about_row or step_spec.is_scale:
                    values = {
                        person: value_of_verdict(spec, step, verdict)
                        for person, verdict in item.sure.items()
                    }
                    votes = _as_votes(values, oracle, rule)
                else:
                    votes = item.votes(step_spec)
                position = None if step_spec.is_about_row else item.place
                yield item.row_id, str(oracle), str(step), position, votes


def _as_votes(values: Mapping[str, float | None], oracle: str, rule: BadAnswer) -> dict[str, bool]:
    """Whether each person's own value of the oracle makes the answer a good one."""
    bad = {person: is_bad(rule, oracle, value, ()) for person, value in values.items()}
    return {person: not verdict for person, verdict in bad.items() if verdict is not None}
