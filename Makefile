PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint lock

install: .venv/installed
	@$(BIN)/python -m facesig_spark.runtime.prepare

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

demo: install
	rm -rf build/demo
	$(BIN)/facesig simulate build/demo --videos 100 --minutes 30 --queries 10
	$(BIN)/facesig ingest build/demo/catalogue build/demo/catalogue.parquet
	$(BIN)/facesig match build/demo/catalogue build/demo/queries.parquet --out build/demo/matches.csv

test: install
	$(BIN)/pytest -q

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs uv on the PATH.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--generate-hashes --no-header --no-annotate pyproject.toml -o requirements.lock
