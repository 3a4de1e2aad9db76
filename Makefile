PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find kernels -type f)
CXX_SOURCES = $(shell find kernels tests -name '*.cpp' -o -name '*.hpp' -o -name '*.cu' -o -name '*.cuh')

.PHONY: build test lint format

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/tools.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q scikit-build-core nanobind
	@touch $@

# An editable install: Python changes apply at once, and C++ changes rebuild incrementally.
.venv/build.stamp: .venv/tools.stamp CMakeLists.txt $(NATIVE)
	$(BIN)/python -m pip install -q --no-build-isolation -e '.[dev,cuda,cluster]' \
		--config-settings=build-dir=build --config-settings=cmake.define.ATLAS_WERROR=$(if $(CI),ON,OFF)
	$(BIN)/python -m nanobind.stubgen -q -m atlas_cli._native -o atlas_cli/_native.pyi
	@touch $@

build: .venv/build.stamp

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)
	$(BIN)/mypy

format: build
	$(BIN)/ruff check -q --fix-only .
	$(BIN)/ruff format -q .
	$(BIN)/clang-format -i $(CXX_SOURCES)

test: lint
	$(BIN)/python -m pytest -q -n auto
