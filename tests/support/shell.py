"""Running scripts of the Tcl shell: in this process for speed, or as the installed `atlas-sta`."""

import os
import subprocess
import sys
from contextlib import chdir
from io import BytesIO
from pathlib import Path

from atlas_cli import api
from atlas_cli.commands.shell.start import run_session
from tests.support.circuits import verilog
from tests.support.round_cells import LIBERTY

STA = Path(sys.executable).with_name("atlas-sta")
# Setup slacks, with a period of 10: b/D 10 - 0.2 - (0.5 + 3) = 6.3; a/D 10 - 0.2 - 2 = 7.8; out 10 - 1 - 1.5.
PIPELINE = "DFF a clk in q; SLOW s q n; DFF b clk n r; BUF o r out"
CONSTRAINTS = """
create_clock -name clk -period 10 clk
set_input_delay 2 -clock clk in
set_output_delay 1 -clock clk out
"""
# The clock reaches a and c after 1.2 + 1 ns, and b inverted after 1.2 + 0.5.
TREE = "DRV c0 clk k0; BUF c1 k0 k1; INV c2 k0 k2; DFF a k1 in q; SLOW s q n; DFF b k2 n r; DFFN c k1 r out"
PROPAGATED = f"{CONSTRAINTS}set_propagated_clock clk\n"
LINK = "read_liberty round.lib; read_verilog top.v; link_design top\n"


def write_design(folder, circuit=PIPELINE):
    (folder / "round.lib").write_text(LIBERTY)
    (folder / "top.v").write_text(circuit if "module" in circuit else verilog(circuit))


def run(folder, script, status=0):
    """What the script prints. With a `status` of None, any is accepted."""
    (folder / "run.tcl").write_text(script)
    output = BytesIO()
    with chdir(folder):
        ending = run_session(Path("run.tcl"), api.open_backend(threads=1), capture=output)
    text = output.getvalue().decode()
    assert status in (None, ending.status), text
    return text


def timed(folder, script, circuit=PIPELINE, constraints=CONSTRAINTS, status=0):
    """`run`, on a linked and constrained design."""
    write_design(folder, circuit)
    return run(folder, f"{LINK}{constraints}\n{script}", status)


def sta(folder, *arguments, status=0, stdin="", env=None):
    done = subprocess.run(
        [STA, *arguments],
        cwd=folder,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"HOME": str(folder)} | (env or {}),
        timeout=120,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def rows(text):
    """Without rules, blank lines and the spaces between columns."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip("- ")]
