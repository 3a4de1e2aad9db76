#!/usr/bin/env bash
# Builds the extension with GCC's sanitizers, and runs the tests that drive it. Any report is a failure.
# Usage: tools/sanitize.sh [address|thread [PYTEST ARGUMENT...]]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/overlay.sh

case ${1:-} in
address)
  sanitizers=address,undefined,float-cast-overflow runtime=libasan.so
  tests=(
    tests/formats/test_{liberty,verilog,spef,problem_file}.py tests/backends/test_*.py tests/circuits
    tests/core/timing tests/workflows/timing tests/commands/shell/test_{edits,fuzz,paths}.py
    tests/commands/test_timing_{import_references,run,sweep,damaged,debugging,routed,power,sdf,model}.py
  )
  ;;
thread)
  sanitizers=thread runtime=libtsan.so
  tests=(
    tests/backends/test_{cpu,sampling,session}.py tests/core/timing/analysis/test_{paths,pin_slacks}.py
    tests/core/timing/lowering/wires tests/formats/test_{spef,verilog}.py
    tests/workflows/timing/design/test_read_ahead.py
  )
  ;;
"") tools/sanitize.sh address; exec tools/sanitize.sh thread ;;
*) echo "usage: $0 [address|thread [PYTEST ARGUMENT...]]" >&2; exit 2 ;;
esac
[ $# -eq 1 ] || tests=("${@:2}")

folder=build/sanitize-$1
overlay "$folder" .venv/bin/python \
  --config-settings={cmake.define.ATLAS_SANITIZE="$sanitizers",cmake.build-type=None,install.strip=false}

# The Tcl child, which alone runs isolated, caps its address space far below what a sanitizer reserves.
cat >"$packages/sitecustomize.py" <<'PYTHON'
import os, subprocess
class Popen(subprocess.Popen):
    def __init__(self, args, **options):
        if "-I" in args:
            options["env"] = os.environ | {"LD_PRELOAD": ""}
        super().__init__(args, **options)
subprocess.Popen = Popen
PYTHON

# Python itself is not instrumented, so the runtime is preloaded, with libstdc++ for it to intercept `throw`.
# Python frees little at exit, hence no leak check, and its own allocator would hide the ends of small inputs.
# NVRTC cannot find its own parts through a sanitizer's dlopen; the stand-in driver checks the CUDA kernels.
# OpenSTA, which some tests run, caps its address space too.
LD_PRELOAD="$(g++ -print-file-name=$runtime) $(g++ -print-file-name=libstdc++.so)" PYTHONMALLOC=malloc \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2 \
  UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 \
  "$folder/bin/python" -m pytest -q -n auto --capture=sys -k "not (cuda or gpu or opensta_finds or model_of_opensta)" "${tests[@]}"
