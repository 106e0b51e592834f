PYTHON ?= python3
BIN := .venv/bin
INSTALL_PACKAGES := $(BIN)/pip install
# Many tests wait for a lease or a browser, so three processes keep two cores busy.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadgroup $(OPTIONS)

.PHONY: install demo test test-team lint bench

install: .venv/installed

# TORCH_INDEX names where to get torch's CPU build. See docs/reference/deployment.md.
.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --constraint requirements.txt --no-deps --index-url $(TORCH_INDEX) torch)
	$(INSTALL_PACKAGES) --constraint requirements.txt --editable '.[local,dev]'
	touch $@

demo: install
	$(BIN)/evalapp demo $(if $(PORT),--port $(PORT))

test: install
	$(PYTEST)

# On PostgreSQL and Redis, which must be installed. It starts its own.
test-team: install
	$(PYTEST) -p tests.team

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every figure of docs/reference/performance.md, which says what PEER, MTRAG, MEMERAG and WICE name.
PEER_VENV ?= $(PEER)/.venv
BESIDE_PEER = --peer $(PEER) --venv $(PEER_VENV)
given = $(if $($1),$2,@echo "Skipped, since $1 is not set: $3.")

bench: bench-SQLite bench-PostgreSQL
	$(call given,PEER,$(BIN)/python benchmarks/labelling.py $(BESIDE_PEER),labelling)
	$(BIN)/python benchmarks/workers.py --rows 2500
	$(BIN)/python benchmarks/polled_jobs.py --rows 400
	$(BIN)/python benchmarks/snapshots.py
	$(BIN)/python benchmarks/conversations.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/decision.py
	$(call given,WICE,$(BIN)/python benchmarks/evidence.py $(WICE) $(MEMERAG) $(RAGTRUTH),suggested evidence)
	$(call given,MTRAG,$(BIN)/python benchmarks/published.py $(MTRAG),published Ragas scores)
	$(call given,RAGTRUTH,$(BIN)/python benchmarks/key_presses.py --data $(dir $(RAGTRUTH)),keys for each claim)
	$(call given,RAGTRUTH,$(BIN)/python -m benchmarks.drafting $(RAGTRUTH) $(MTRAG),drafted claims)
	$(BIN)/python -m benchmarks.traces $(MTRAG) $(MEMERAG)
	$(call given,MEMERAG,$(BIN)/python benchmarks/local_judge.py $(MEMERAG),the local judge)

# The targets for speed, on the database that follows the dash.
bench-%: install
	$(BIN)/python benchmarks/imports.py --database $* $(if $(PEER),$(BESIDE_PEER))
	$(BIN)/python benchmarks/exports.py --database $* $(if $(PEER),$(BESIDE_PEER))
	$(BIN)/python benchmarks/analysis.py --database $*
	$(BIN)/python benchmarks/comparison.py --database $*
	$(BIN)/python benchmarks/scoring.py --database $*
	$(BIN)/python benchmarks/million.py --database $*
	$(BIN)/python benchmarks/load.py --database $*
	$(BIN)/python benchmarks/long_work.py --database $*
