from tests.cast import labelled


def test_the_loop_on_postgresql_and_redis(team_install, endpoint):
    install = team_install
    install.run("import", install.write([labelled(f"q{n}") for n in range(6)]), "--dataset", "d")
    install.run("judge", "add", "mock", "--base-url", endpoint.url, "--model", "mock")
    run = install.json("run", "d", "--judge", "mock", "--metric", "ragas.faithfulness", "--wait")
    assert run["outcomes"] == {"scored": 6}
    assert [pin["mean"] for pin in install.json("report", "d")["pins"]] == [0.5]
    assert {"db.sqlite3", "broker"}.isdisjoint(path.name for path in install.home.iterdir())
