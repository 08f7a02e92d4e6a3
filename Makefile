PYTHON ?= python3
# The environment with R, from scripts/setup-r.sh. R must be first on PATH for rpy2 to find it.
IN_R = PATH="$(CURDIR)/.renv/bin:$$PATH"

.PHONY: lab test lint lowest wheels bench accuracy fixtures

lab: .venv/ready
	.venv/bin/rnnport lab

test: .renv/ready
	$(IN_R) python -m pytest -q

lint: .renv/ready
	$(IN_R) ruff check .
	$(IN_R) ruff format --check .
	$(IN_R) mypy
	$(IN_R) lint-imports --no-cache

# The tests that need no R, with each dependency at the lowest version that pyproject.toml allows.
lowest: .lowest/ready
	.lowest/bin/python -m pytest -q --ignore tests/cross

# Every dependency must have a wheel for each of these systems.
SYSTEMS = x86_64-manylinux_2_28 aarch64-manylinux_2_28 windows x86_64-apple-darwin aarch64-apple-darwin
wheels: .lowest/bin/uv
	for system in $(SYSTEMS); do for python in 3.11 3.13; do \
	  MACOSX_DEPLOYMENT_TARGET=13.0 .lowest/bin/uv pip compile -q pyproject.toml --extra plot --extra dask \
	    --only-binary :all: --python-platform $$system --python-version $$python >/dev/null || exit 1; \
	done; done

bench: .renv/ready
	PYTHON="$(PYTHON)" bash scripts/setup-r.sh .renv modeldata
	$(IN_R) python -m pip install -q -e ".[bench]"
	$(IN_R) python -m benchmarks $(ARGS)

# Debian has no ISLR, so this needs the environment from conda-forge.
accuracy: .renv/ready
	PYTHON="$(PYTHON)" bash scripts/setup-r.sh .renv AER boot carData catdata dslabs FactoMineR \
	  faraway gamlss.data gclus ggplot2 gss ipred ISLR ISLR2 kernlab KMsurv locfit mclust mice \
	  mlr3data modeldata mosaicData ordinal pscl psych rrcov sm survival TH.data vcdExtra VGAM
	$(IN_R) python -m pip install -q mlxtend
	$(IN_R) python -m benchmarks.accuracy $(ARGS)

fixtures: .renv/ready
	$(IN_R) python r_reference/record_lab.py "$${RNNPORT_LAB_SOURCE:?name the lab's R file}"
	$(IN_R) RNNPORT_RECORD=1 python -m pytest -q tests/cross -k neuralnet
	$(IN_R) python -m pytest -q examples/tanh_dropout

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q -e ".[plot]"
	touch $@

.renv/ready: pyproject.toml scripts/setup-r.sh
	PYTHON="$(PYTHON)" bash scripts/setup-r.sh .renv
	$(IN_R) python -m pip install -q -e ".[test,lint]"
	touch $@

.lowest/bin/uv:
	$(PYTHON) -m venv .lowest
	.lowest/bin/python -m pip install -q uv

.lowest/ready: pyproject.toml | .lowest/bin/uv
	.lowest/bin/uv pip install -q --python .lowest/bin/python --upgrade --resolution lowest-direct \
	  -e ".[test-without-r]"
	touch $@
