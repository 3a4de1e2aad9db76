"""Doctor's verdicts on published wheels, and how long they take: `make bench-wheels`. It downloads 3 GB."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.processes import measure
from tests.support.command import COMMAND

RUNS, LACKS, FAILS = "runs", "lacks features", "fails"
_OUTCOMES = {"runs": RUNS, "runs_after_jit": RUNS, "partial": LACKS, "cannot_run": FAILS}

EXPECTED = {
    "vllm==0.35.0": {
        "t4@580": LACKS, "a100@580": LACKS, "h100@595": LACKS, "h100@580": FAILS, "v100@580": FAILS,
        "gb10@595": FAILS,
    },
    "bitsandbytes==0.51.0": {"a100@570": RUNS, "v100@535": RUNS, "b200@570": RUNS, "v100@590": FAILS},
    "torch==2.14.1": {"t4@580": LACKS, "h100@620": RUNS, "5090@580": RUNS, "h100@570": FAILS, "v100": FAILS},
    "ctranslate2==4.9.5": {"t4@535": RUNS, "h100@580": RUNS, "h100@550": FAILS},
    "nvidia-nccl-cu12==2.32.7": {"v100@535": RUNS, "h100@550": RUNS, "b200@570": RUNS},
    "nvidia-cudnn-cu13==9.24.0.43": {"t4@580": RUNS, "h100@580": RUNS, "b200@580": RUNS, "v100@580": FAILS},
    "nvidia-cublas-cu12==12.8.4.1": {"v100@535": RUNS, "t4@535": RUNS, "h100@550": RUNS, "b200@570": RUNS},
    "nvidia-cusparse-cu12==12.5.8.93": {"t4@535": RUNS, "a100@550": RUNS, "b200@570": RUNS},
    "nvidia-curand==10.4.5.76": {"t4@580": RUNS, "h100@580": RUNS, "b200@580": RUNS},
    "cutensor-cu13==2.9.0": {"t4@580": RUNS, "h100@580": RUNS, "b200@615": RUNS, "v100@580": FAILS},
    "jax-cuda12-pjrt==0.12.1": {"v100@570": RUNS, "h100@570": RUNS, "gh200@570": FAILS},
    "cupy-cuda12x==14.3.0": {"p100@550": RUNS, "h100@550": RUNS, "b200@570": RUNS},
    "onnxruntime-gpu==1.32.0": {"t4@580": RUNS, "5090@580": RUNS, "b200@580": FAILS, "a100@570": FAILS},
}  # fmt: skip


def downloaded(requirement, folder):
    """The x86-64 wheel, which is what the verdicts are for."""
    pattern = requirement.replace("-", "_").replace("==", "-") + "-*.whl"
    if not any(folder.glob(pattern)):
        platforms = [f"--platform=manylinux{glibc}_x86_64" for glibc in ("2014", "_2_24", "_2_27", "_2_28")]
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", *platforms]
        subprocess.run([*pip, "-d", folder, requirement], check=True)
    return next(folder.glob(pattern))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).resolve().parents[2] / "build/wheels")
    folder, wrong = parser.parse_args().folder, []
    for requirement, expected in EXPECTED.items():
        wheel = downloaded(requirement, folder)
        # Machines are listed by driver, in the order of their first mention.
        drivers = [gpu.partition("@")[2] for gpu in expected]
        gpus = sorted(expected, key=lambda gpu: drivers.index(gpu.partition("@")[2]))
        done = measure([*COMMAND, "doctor", "--json", "--binary", wheel, *(f"--gpu={gpu}" for gpu in gpus)])
        judged = [gpu for machine in json.loads(done.stdout)["machines"] for gpu in machine["gpus"]]
        print(f"{requirement}: {wheel.stat().st_size / 1e6:.0f} MB in {done.seconds:.1f} s")
        for gpu, found in zip(gpus, judged, strict=True):
            print(f"  {gpu:10} {found['summary']}")
            if _OUTCOMES.get(found["verdict"]) != expected[gpu]:
                wrong.append(f"{requirement} on {gpu}: expected '{expected[gpu]}'")
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
