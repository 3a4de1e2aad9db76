#!/usr/bin/env bash
# Runs the tests that need a real GPU, then the benchmark of the engines, with no network.
# It uses .venv if `make test` has set that up, and otherwise the packages of the Python at hand.
set -euo pipefail
cd "$(dirname "$0")/.."

python=.venv/bin/python
if [ ! -e .venv/extras.stamp ]; then
  host=${PYTHON:-python3}
  python=build/gpu/bin/python
  "$host" -m venv --without-pip build/gpu
  packages=$("$python" -c 'import site; print(site.getsitepackages()[0])')
  "$host" -c 'import sys; print(*filter(None, sys.path), sep="\n")' >"$packages/host.pth"
fi
"$python" -m pip install -q --no-index --no-deps --no-build-isolation -e . --config-settings=build-dir=build/gpu-native

"$python" -m atlas_cli doctor --self-test
# The CPU paths are tested here too, since such machines have instructions that others lack.
"$python" -m pytest -q tests/backends/test_cpu.py tests/backends/test_sampling.py
"$python" -m pytest -q -m gpu tests/backends tests/standin tests/commands
"$python" -m tests.benchmarks.engines --cuda --paths "$@"
