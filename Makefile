PYTHON ?= python3
DIST ?= dist
BIN := .venv/bin
PIP := $(BIN)/python -m pip install -q --disable-pip-version-check
NATIVE := $(shell find kernels -type f)
PACKAGES := $(shell find atlas_cli -name __init__.py)
CXX_SOURCES = $(shell find kernels tests -name '*.cpp' -o -name '*.hpp' -o -name '*.cu' -o -name '*.cuh')

.PHONY: demo test wheel bench gpu sanitize build dev lint format generated clean

# With paths under kernels/ taken as relative, ccache serves the install test's clone from this build.
demo test: export CCACHE_BASEDIR := $(CURDIR)/kernels

demo: build
	@$(BIN)/python examples/demo.py

test: lint .venv/flows.stamp
	$(BIN)/python -m pytest -q -n auto

# A manylinux wheel for $(PYTHON), in $(DIST). The extension links only system libraries, so nothing is patched.
wheel: .venv/wheel.stamp
	@rm -rf $(DIST)/unrepaired
	$(PYTHON) -m pip wheel -q --disable-pip-version-check --no-deps $(WHEEL_OPTIONS) -w $(DIST)/unrepaired .
	$(BIN)/auditwheel repair --patcher none -w $(DIST) $(DIST)/unrepaired/*.whl
	@rm -r $(DIST)/unrepaired

# For the options: make bench BENCH=--help
bench: build
	@$(BIN)/python -m tests.benchmarks.timing $(BENCH)

# On a machine with a GPU. For the options: make gpu BENCH=--help
gpu:
	@PYTHON=$(PYTHON) tools/check_gpu.sh $(BENCH)

# For one part: make sanitize SANITIZE="address tests/formats"
sanitize: dev
	tools/sanitize.sh $(SANITIZE)

bench-shell: .venv/flows.stamp

# Any other module of tests/benchmarks, such as bench-plan.
bench-%: dev
	@$(BIN)/python -m tests.benchmarks.$* $(BENCH)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)
	$(BIN)/mypy

format: dev
	$(BIN)/ruff check -q --fix-only .
	$(BIN)/ruff format -q .
	$(BIN)/clang-format -i $(CXX_SOURCES)

# The man pages, the completions, docs/diagnostics.md and examples/circuit.npz.
generated: dev
	$(BIN)/python -m tools.generate

clean:
	rm -rf .venv build dist atlas_cli/_native.pyi

# As an install would: under PYTHONDONTWRITEBYTECODE every start would otherwise compile the package.
build: .venv/build.stamp
	@$(BIN)/python -m compileall -q atlas_cli

dev: build .venv/extras.stamp .venv/wheel.stamp

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The build tools stay in .venv, so that C++ changes rebuild incrementally.
.venv/tools.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/requirements.py build | $(PIP) -r /dev/stdin
	$(BIN)/python tools/requirements.py backend | xargs -r $(PIP)
	@touch $@

# An editable install, in which Python changes apply at once. It lists the packages, so a new one renews it.
.venv/build.stamp: .venv/tools.stamp CMakeLists.txt $(NATIVE) $(PACKAGES)
	@test -e $@ || echo 'Compiling the extension. The first time takes a few minutes.'
	$(PIP) --no-build-isolation -e . \
		--config-settings=build-dir=build --config-settings=cmake.define.ATLAS_WERROR=$(if $(CI),ON,OFF)
	$(BIN)/python -m nanobind.stubgen -q -m atlas_cli._native -o atlas_cli/_native.pyi
	@touch $@

.venv/extras.stamp: pyproject.toml | .venv/build.stamp
	$(BIN)/python tools/requirements.py extras | $(PIP) -r /dev/stdin
	@touch $@

# Only its Tcl scripts are used, so it needs none of its dependencies.
.venv/flows.stamp: | $(BIN)/python
	$(PIP) --no-deps --upgrade --target .venv/flows librelane==3.0.17
	@touch $@

.venv/wheel.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/requirements.py wheel | $(PIP) -r /dev/stdin
	@touch $@
