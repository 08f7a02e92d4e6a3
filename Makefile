PYTHON ?= python3
# The environment with R, from scripts/setup-r.sh. R must be first on PATH for rpy2 to find it.
IN_R = PATH="$(CURDIR)/.renv/bin:$$PATH"

.PHONY: lab test lint bench fixtures

lab: .venv/ready
	.venv/bin/rnnport lab

test: .renv/ready
	$(IN_R) python -m pytest -q

lint: .renv/ready
	$(IN_R) ruff check .
	$(IN_R) ruff format --check .
	$(IN_R) mypy
	$(IN_R) lint-imports --no-cache

bench: .renv/ready
	$(IN_R) python -m pip install -q -e ".[bench]"
	$(IN_R) python -m benchmarks $(ARGS)

fixtures: .renv/ready
	$(IN_R) python r_reference/record_fixtures.py "$${RNNPORT_LAB_SOURCE:?name the lab's R file}"

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q -e ".[plot]"
	touch $@

.renv/ready: pyproject.toml scripts/setup-r.sh
	PYTHON="$(PYTHON)" bash scripts/setup-r.sh .renv
	$(IN_R) python -m pip install -q -e ".[test,lint]"
	touch $@
