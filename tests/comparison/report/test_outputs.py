"""Every output carries the same cautions, and every link leads somewhere."""

import html
import re
from pathlib import Path

import pytest

from evalapp.comparison.report import measures
from evalapp.judging.models import Run
from evalapp.stats.figure import Figure
from labeling.annotation.labels.exposure import is_blind
from tests.cast import Person, dataset_of, import_rows, ledger, start
from tests.comparison.rows import RAGAS, board_of, scored
from tests.files.exported import export, tables_of

pytestmark = pytest.mark.django_db
_PAGES = "why threshold slices versions failures review controls true-mean pipeline figures"
PAGES = [f"{name}/" for name in _PAGES.split()]


def test_every_output_carries_every_caution(command, judge):
    dataset = dataset_of(*(scored(n, n % 2, x=None if n < 10 else n % 2) for n in range(40)))
    import_rows([scored("picked", 1, x=1)], picked=True)
    paused = start(dataset, judge, RAGAS)
    Run.objects.update(state="paused", reason="The quota is used up.")
    lead = Person("lead", dataset, "lead")
    command("report", "support", "--html", "report.html")
    outputs = {
        "text": command("report", "support"),
        "JSON": str(command("report", "support", "--json")),
        "HTML": Path("report.html").read_text(),
        "workbook": str(list(tables_of(export(dataset, "xlsx"))[0]["Summary"].values)),
    }
    outputs |= {page: lead.get(f"compare/{page}").text for page in PAGES}
    # This page lists unfinished runs in its own words, beside those on the control rows.
    assert "is paused: 0 of 41. The quota is" in outputs.pop("controls/")
    for caution in (
        "Rows labelled out of turn: 1.",
        "x has no usable score on 10 of 41 rows",
        f"Run {paused.pk} is paused at 0 of 41 scores, so the figures lack the rest. The quota is",
    ):
        assert [name for name, output in outputs.items() if caution not in output] == []


def test_a_figure_that_is_named_and_listed_appears_in_every_output(command, monkeypatch):
    usual = measures.of_pin

    def with_one_more(line):
        yield from usual(line)
        yield measures.Measure("new", "A new figure", Figure(0.37, 4, (0.3, 0.4)))

    monkeypatch.setitem(measures.NAMES, "new", measures.Name("A new figure", is_detail=True))
    monkeypatch.setattr(measures, "of_pin", with_one_more)
    dataset = dataset_of(*(scored(n, n % 2, x=n % 2) for n in range(4)))
    command("report", "support", "--html", "report.html")
    for output in (
        command("report", "support"),
        Path("report.html").read_text(),
        str(list(tables_of(export(dataset, "xlsx"))[0]["Summary"].values)),
        Person("lead", dataset, "lead").get("compare/figures/").text,
    ):
        assert "A new figure" in output
        assert "0.37" in output


def test_the_html_report_says_how_many_disagreements_it_lists(command):
    dataset_of(*(scored(n, 0.5, x=1) for n in range(58)))
    command("report", "support", "--html", "report.html")
    assert "58 open, of which the worst 5 are listed" in Path("report.html").read_text()


@pytest.fixture
def lead():
    rows = [
        scored(n, n % 2, {"rag_version": version, "tags": {"only": version}}, x=0.9, y=n % 2)
        for version in ("v1", "v2", "v3")
        for n in range(4)
    ]
    rows[0]["external_scores"].append({"name": "tone", "metric": "tone", "value": 1})
    return Person("lead", dataset_of(*rows), "lead")


def test_no_link_from_a_pair_of_versions_is_refused(lead):
    links = set()
    for page in ("", *PAGES):
        text = lead.get(f"compare/{page}", before="v1", after="v2").text
        links |= set(map(html.unescape, re.findall(r'href="(/d/\d+/compare/[^"#]*)', text)))
    assert len(links) > 20
    assert [link for link in links if lead.client.get(link).status_code >= 400] == []


@pytest.mark.parametrize("page", ["", "drift/", *PAGES])
@pytest.mark.parametrize(
    "chosen", [{"rag_version": "v3"}, {"rag_version": "v3", "slice": "tag:only=v1"}]
)
def test_show_never_leads_to_an_error(lead, page, chosen):
    tone = board_of(lead.dataset, 1).lines[0].pin.short
    query = {"before": "v1", "after": "v2", "pin": tone, "new": tone, **chosen}
    assert lead.get(f"compare/{page}", **query).status_code < 400


def test_show_keeps_the_pin_and_the_filter_unless_the_oracle_changes(lead):
    second = board_of(lead.dataset).lines[1].pin.short
    form = lead.get("compare/review/", pin=second, wrong="bad_passed").text.partition("Show<")[0]
    hidden = dict(re.findall(r'type="hidden" name="(pin|wrong)" value="([^"]*)"', form))
    assert hidden == {"pin": second, "wrong": "bad_passed"}
    moved = lead.get("compare/threshold/", pin=second, oracle="unpaired:tone")
    assert lead.client.get(moved.url).context["line"].pin.name == "tone"


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "support", "--json"],
        ["report", "support", "--html", "report.html"],
        ["gate", "support", "--require", "external.x>=0"],
    ],
)
def test_a_command_ends_the_blindness_of_the_person_that_it_names(command, arguments):
    lead = Person("lead", dataset := dataset_of(scored("q1", 0.5, x=1)), "lead")
    row_id = ledger(dataset).row.pk
    command(*arguments)
    assert is_blind(lead.user, row_id)
    command(*[word for word in arguments if word != "--json"], "--seen-by", "nobody", code=2)
    command(*arguments, "--seen-by", "lead")
    assert not is_blind(lead.user, row_id)


def test_a_workbook_without_names_does_not_name_the_annotator_of_its_filter(command):
    dataset_of(scored("q1", 0.5, x=1))
    flags = ["--no-names", "--filter", "annotator=a1"]
    command("export", "support", "--format", "xlsx", "--out", "out.xlsx", *flags)
    summary = str(list(tables_of(Path("out.xlsx").read_bytes())[0]["Summary"].values))
    assert ("annotator=annotator 1" in summary, "a1" in summary) == (True, False)
