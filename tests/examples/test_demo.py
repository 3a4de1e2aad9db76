import os
import subprocess
import sys

from examples.make_circuit import write_circuit
from tests.support.imported import EXAMPLES


def test_the_demo_succeeds_without_tkinter_and_says_what_it_left_out(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['_tkinter'] = None\n")
    done = subprocess.run(
        [sys.executable, EXAMPLES / "demo.py", tmp_path],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "The import is left out" in done.stdout and "$ atlas timing import" not in done.stdout
    assert [text for text in ("sm_90a", "bfp8 fits", "stage2/acc15/D") if text not in done.stdout] == []


def test_the_circuit_is_at_most_a_stage_larger_than_asked(tmp_path):
    for cells in (1, 1000, 1_000_000):
        assert cells <= write_circuit(tmp_path, cells) < cells + 150
