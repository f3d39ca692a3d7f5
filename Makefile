PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: demo install test test-slurm test-install lint validate bench docs pins

demo: $(INSTALLED) ## analyse a mock survey, offline
	$(BIN)/phi run --configfile config/demo.yaml --cores $(CORES)

install: $(INSTALLED)

# uv installs several times faster than pip.
$(INSTALLED): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.txt --editable ".[test]"
	touch $@

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope

test-slurm: $(INSTALLED) ## needs root, and Debian's slurm-wlm, munge and iproute2
	tests/slurm/with-slurm $(BIN)/pytest -m slurm tests/slurm

test-install: $(INSTALLED) ## builds a wheel and installs it; needs a package index
	$(BIN)/pytest -m install tests/test_install.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

validate: $(INSTALLED) ## the checks of docs/validation.md; about 20 minutes
	$(BIN)/python -m benchmarks.render_accuracy 200
	$(BIN)/python -m benchmarks.calibration sersic 300
	$(BIN)/python -m benchmarks.calibration bulge_disc 300
	$(BIN)/python -m benchmarks.coverage smooth 200
	$(BIN)/python -m benchmarks.coverage structured 120
	$(BIN)/python -m benchmarks.seed_agreement
	$(BIN)/python -m benchmarks.exact_chain
	$(BIN)/python -m benchmarks.two_surveys
	$(BIN)/python -m benchmarks.model_choice
	$(BIN)/python -m benchmarks.stamps
	$(BIN)/python -m benchmarks.injection

bench: $(INSTALLED) ## timings; about an hour on 2 cores
	$(BIN)/python -m benchmarks.fit_speed
	$(BIN)/python -m benchmarks.shapelet_speed
	$(BIN)/python -m benchmarks.frames
	$(BIN)/python -m benchmarks.extra_bands
	$(BIN)/python -m benchmarks.dry_run
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.survey
	$(BIN)/python -m benchmarks.phi_fit
	$(BIN)/python -m benchmarks.migration
	$(BIN)/python -m benchmarks.peers

docs: $(INSTALLED) ## regenerate the references
	$(BIN)/python -m phi_core.pipeline.config_docs
	$(BIN)/python -m phi_core.catalogue.docs

pins: $(INSTALLED) ## renew the pinned versions
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --extra test --no-annotate \
		--custom-compile-command "make pins" pyproject.toml --output-file requirements.txt
