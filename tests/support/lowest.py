"""The smoke test of an installation that has the lowest declared version of everything, and so CUDA 12."""

import json
import os
import subprocess

from tests.support.driver import Gpu
from tests.support.imported import EXAMPLES

EXTRAS = "cuda12", "cluster"

_IMPORT_EVERYTHING = """
import importlib, pkgutil, atlas_cli, gguf
for module in pkgutil.walk_packages(atlas_cli.__path__, "atlas_cli."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""
_WITH_A_SCHEDULER = """
import subprocess, sys
from distributed import LocalCluster
options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
    subprocess.run([*sys.argv[1:], "--scheduler", cluster.scheduler_address], check=True)
"""


def check_lowest_versions(prefix, folder, standin):
    python, atlas, circuit = prefix / "bin/python", prefix / "bin/atlas", EXAMPLES / "circuit.npz"

    def run(*command, env=None):
        env = os.environ | {"ATLAS_CACHE_DIR": str(folder)} | (env or {})
        words = list(map(str, command))
        done = subprocess.run(words, capture_output=True, text=True, cwd=prefix, env=env, timeout=600)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def results(*command, env=None):
        document = json.loads(run(*command, "--json", env=env))
        return {key: document[key] for key in document.keys() - {"backend", "device", "devices", "seconds"}}

    run(python, "-c", _IMPORT_EVERYTHING)
    assert "worst slack" in run(python, EXAMPLES / "demo.py", folder)

    # The first CUDA 12 driver, which lacks functions that the bindings know.
    v100 = standin(Gpu("7.0", "Tesla V100-SXM2-16GB", 80, 16 << 30), version=12000)
    timing, sweep = (atlas, "timing", "run", circuit), (atlas, "timing", "sweep", circuit, "--samples", 8)
    assert results(*timing, "--backend=gpu", "--out", folder / "gpu", env=v100.env) == results(
        *timing, "--out", folder / "cpu"
    )
    assert (folder / "gpu").read_bytes() == (folder / "cpu").read_bytes()
    assert v100.calls("run propagate_f64")
    swept = results(*sweep)
    assert results(*sweep, "--backend=cuda", env=v100.env) == swept
    assert results(python, "-c", _WITH_A_SCHEDULER, *sweep) == swept

    document = results(atlas, "doctor", "--self-test", "--strict", env=standin(version=12080).env)
    assert document["machines"][0]["gpus"][0]["self_test"]["passed"]
