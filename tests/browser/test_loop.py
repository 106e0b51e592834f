import openpyxl
from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible, submit
from tests.cast import CLAIMS, labelled, row
from tests.judge import PROSE, agree, error

MARKUP = '<img src=x onerror="throw 1"><b id="injected">'
SPECS = [f"{family}.faithfulness" for family in ("ragas", "ragas-legacy", "deepeval")]


def add_judge(page, name, endpoint):
    page.goto("/judges/")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Base URL").fill(endpoint.url)
    page.get_by_label("Model", exact=True).fill(name)
    page.get_by_role("button", name="Add the judge").click()


def run(page, judge, scores):
    page.goto("/d/1/runs/")
    page.get_by_label("Is the answer faithful to its sources?").set_checked(scores == 4)
    page.get_by_text("More: all").click()
    for spec in SPECS:
        page.get_by_label(spec, exact=True).check()
    page.get_by_label("Judge", exact=True).select_option(judge)
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_text(f"Finished: {scores} of {scores}")).to_be_visible(timeout=120_000)
    page.goto("/d/1/compare/figures/")


def test_import_label_score_compare_and_export(site, endpoint):
    site.start()
    page = site.person("admin", "admin", at="/")
    page.get_by_role("link", name="Import a file").first.click()
    given = row(question=f"What is the limit? {MARKUP}", tags={MARKUP: MARKUP})
    page.get_by_label("File", exact=True).set_input_files(site.install.write([given]))
    page.get_by_label("Dataset").fill(f"bot {MARKUP}")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("1 added")).to_be_visible()

    page.get_by_role("navigation", name="Pages").get_by_role("link", name="Label").click()
    page.get_by_role("button", name="Skip the practice").click()
    expect(page.locator("#text .claim")).to_have_text(CLAIMS)
    expect(page.locator("#question")).to_contain_text(MARKUP)
    submit(page, "1 1 2 3")
    expect(page.get_by_text("No row is waiting for you")).to_be_visible()

    add_judge(page, "mock", endpoint)
    run(page, "mock", 4)
    means = page.locator("#pins tbody td:nth-child(3)")
    expect(means).to_contain_text(["0.50", "0.50", "0.50", "0.50", "0.75"])
    page.goto("/d/1/compare/review/")
    expect(page.locator("#rows")).to_contain_text("Definition: 1 unsupported claim passes")

    add_judge(page, "prose", endpoint)
    run(page, "prose", 3)
    expect(page.locator("#pins td:nth-child(3)", has_text="undefined")).to_have_count(3)
    page.get_by_role("link", name="1 NaN: invalid JSON").click()
    page.locator("#rows").get_by_role("link", name="What is the limit?").click()
    claims = page.get_by_role("region", name="Claim")
    expect(claims).to_contain_text("“The project limit is 12 requests a day.”")
    expect(claims.get_by_role("row", name="Unused requests")).to_contain_text("counted as a pass")
    why = page.locator("section", has_text="why NaN")
    expect(why).to_contain_text(PROSE)
    assert page.locator("#injected").count() == 0
    why.get_by_role("link", name="All requests and replies (4)").click()
    expect(page.get_by_text("Request 4 of 4: claims")).to_be_visible()
    assert page.locator("#injected").count() == 0

    page.get_by_role("link", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .xlsx").click()
    download.value.save_as(path := site.install.folder / download.value.suggested_filename)
    values = [line[5] for line in openpyxl.load_workbook(path)["Scores"].values]
    assert values == ["value", 0.5, 0.5, 0.5, 0.75, "error", "NaN", "error"]


def test_a_wrong_key_is_mended_and_a_run_with_options_and_own_prompts_goes_on(site, endpoint):
    site.install.prepare("import", site.install.write([labelled()]), "--dataset", "d")
    site.start()
    page = site.person("admin", "admin", at="/")
    add_judge(page, "mock", endpoint)
    page.goto("/d/1/metrics/")
    page.get_by_role("link", name="Prompts", exact=True).first.click()
    page.get_by_label("claims", exact=True).fill(f"Split it. {MARKUP}")
    page.get_by_role("button", name="Save as a new version").click()
    page.get_by_role("link", name="Run version 1").click()
    page.get_by_text("More: all").click()
    page.get_by_label("deepeval.g_eval", exact=True).check()
    expect(page.locator("#estimate")).to_contain_text("give criteria")
    g_eval = page.locator(".offer", has_text="deepeval.g_eval")
    g_eval.get_by_text("Options").click()
    g_eval.get_by_label("criteria").fill(f"Is it kind, and short? {MARKUP}")
    page.get_by_label("Gold run").check()
    expect(page.locator("#estimate-table")).to_contain_text("nothing measured yet")
    assert_accessible(page)

    endpoint.check = lambda *asked: agree(*asked) if endpoint.keys[-1] else (401, error("no_key"))
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_text("The provider refused the key")).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="Open the judge").click()
    page.get_by_role("button", name="Test").click()
    expect(page.locator("#test-result")).to_contain_text("The provider wants a key")
    page.get_by_label("Key", exact=True).fill("sk-the-right-one")
    expect(page.locator("#test-result")).to_be_empty()
    page.get_by_role("button", name="Test").click()
    expect(page.locator("#test-result")).to_contain_text("It works.")
    page.get_by_role("button", name="Save").click()
    page.goto("/d/1/runs/1/")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Finished: 3 of 3")).to_be_visible(timeout=120_000)
    expect(page.get_by_role("link", name="See the decision")).to_be_visible()
    page.goto("/d/1/pins/")
    expect(page.locator("#diff")).to_contain_text(f"Split it. {MARKUP}")
    assert page.locator("#injected").count() == 0
    page.goto("/d/1/runs/?metric=ragas.faithfulness:prompts=1")
    expect(page.locator("#estimate-table")).to_contain_text("200 in and 40 out a row, from 1 row")
