#!/usr/bin/env bash
# Runs the tests that need a real GPU, then the benchmark of the engines, with no network.
# It uses .venv if `make test` has set that up, and otherwise the packages of the Python at hand.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/overlay.sh

host=${PYTHON:-python3}
[ ! -e .venv/extras.stamp ] || host=.venv/bin/python
overlay build/gpu "$host"
python=build/gpu/bin/python

"$python" -m atlas_cli doctor --self-test
# The CPU paths are tested here too, since such machines have instructions that others lack.
"$python" -m pytest -q tests/backends/test_cpu.py tests/backends/test_sampling.py
# Only the files with tests for a GPU are collected, since others need packages that a GPU image may lack.
grep -rlE --include='test_*.py' '^def test_.*\b(real_)?driver\b' tests | xargs "$python" -m pytest -q -m gpu
"$python" -m tests.benchmarks.engines --cuda --paths "$@"
