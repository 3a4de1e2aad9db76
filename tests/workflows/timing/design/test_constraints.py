"""Constraint files as programs: what they may do, what they may not, and the forms they come in."""

import gzip
import os
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.timing.design import constraints as workflow
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.tcl_process import tcl_available
from tests.support.circuits import write
from tests.support.constraints import design, names, read, refusal, results
from tests.support.netlists import case_design

needs_tcl = pytest.mark.usefixtures("tcl")
PLAIN = "# a café's clock\ncreate_clock -name a \\\n  -period 2 \\\n  clk\nset_load 1 gone\n"


def test_without_tkinter_the_error_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tkinter", None)
    assert not tcl_available()
    assert read_constraints([], design())[0].clocks == ()
    error = refusal(PLAIN)
    assert error.code == "A0401"
    assert "python3-tk" in error.hint


@needs_tcl
@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("latin-1"),
        PLAIN.replace(" ", "\t").rstrip().encode(),
        PLAIN.replace("\\\n", "\\  \r\n").encode(),
        PLAIN.replace("clk\n", "clk\x1a\n").encode(),
        gzip.compress(PLAIN.encode()),
    ],
    ids=["crlf", "bom", "latin-1", "tabs", "blank after backslash", "ctrl-z", "gzip"],
)
def test_a_file_means_the_same_however_it_was_saved(saved):
    done = read(saved)
    assert [(clock.name, clock.period, names(clock.pins)) for clock in done.clocks] == [("a", 2, ["clk"])]
    assert done.warnings == [("A0451", "5: set_load: no port or net matches 'gone'")]


@needs_tcl
def test_utf16_is_named():
    assert "UTF-16" in refusal(PLAIN.encode("utf-16")).hint


@needs_tcl
def test_source_env_and_several_files_share_one_interpreter(tmp_path, monkeypatch):
    folder = tmp_path / "dé [x] $y {"
    folder.mkdir()
    (folder / "procs.tcl.gz").write_bytes(
        gzip.compress(
            b"\nproc clock_on {port} {\n  create_clock -period $::period $port\n}\nreturn\nerror late"
        )
    )
    (folder / "first.sdc").write_text(
        "set period $::env(PERIOD)\nsource -echo [file join [file dirname [info script]] procs.tcl.gz]"
    )
    (folder / "second.sdc").write_text("clock_on clk")
    monkeypatch.setenv("PERIOD", "7")
    (clock,) = read_constraints([folder / "first.sdc", folder / "second.sdc"], design())[0].clocks
    assert (clock.period, clock.place) == (7, f"{folder}/procs.tcl.gz:3")


@needs_tcl
@pytest.mark.skipif(sys.platform != "linux", reason="other systems' paths are always text")
def test_a_path_need_not_be_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.sdc")
    path.write_text(PLAIN, encoding="utf-8")
    assert read_constraints([path], design())[0].clocks[0].place.endswith("caf\ufffd.sdc:2")


@needs_tcl
def test_a_tcl_error_names_the_innermost_file_and_its_line(tmp_path):
    (tmp_path / "inner.sdc").write_text("\n\nset x $::env(ATLAS_NO_SUCH_NAME)\n")
    error = refusal(f"source {tmp_path}/inner.sdc")
    assert (error.code, error.hint) == ("A0402", "set ATLAS_NO_SUCH_NAME in the environment")
    assert error.message.startswith(f"{tmp_path}/inner.sdc:3: can't read")
    assert refusal("\nset x {\n").message.endswith("c.sdc:2: missing close-brace")
    assert refusal("set_load 1 out\nbreak").message.endswith("c.sdc: break or continue outside a loop")
    assert "c.sdc:1: source: gone.sdc is not a file" in refusal("source gone.sdc").message


@needs_tcl
def test_the_time_can_be_read_and_formatted():
    assert results("clock format 0 -format %Y -gmt 1", "expr {[clock seconds] > 0}") == ["1970", "1"]


@needs_tcl
@pytest.mark.parametrize(
    "attempt",
    [
        "exec touch {made}",
        "catch {{open {made} w}}",
        "open |touch\\ {made}",
        "file mkdir {made}",
        "file delete {kept}",
        "::tcl::file::delete {kept}",
        "touch {made}",
        "interp invokehidden {{}} open {made} w",
        "rename open {{}}; open {made} w",
        "::atlas::file {{}} 0 copy {kept} {made}",
        "clock format 0 -locale ../../../../../../../../{folder}/planted",
        "load {kept}",
        "socket 127.0.0.1 {port}",
        "exit 0",
        "::atlas::ask done",
        "sourced",
    ],
)
def test_a_file_cannot_run_programs_write_files_or_open_sockets(attempt, tmp_path):
    made, kept = tmp_path / "made", tmp_path / "planted.msg"
    kept.write_text(f"file mkdir {made}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        error = refusal(attempt.format(made=made, kept=kept, folder=tmp_path, port=listener.getsockname()[1]))
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert error.code in ("A0402", "A0403", "A0405")
    assert list(tmp_path.iterdir()) == [kept]


@needs_tcl
def test_no_profile_runs(tmp_path, monkeypatch):
    for name in (".Tk.py", ".interpreter.py"):
        (tmp_path / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert read(PLAIN).clocks
    assert not (tmp_path / "ran").exists()


@needs_tcl
@pytest.mark.parametrize(
    "endless", ["while 1 {catch {while 1 {}}}", "get_pins -quiet -hier [lrepeat 1000000 *x*y*]"]
)
def test_an_endless_file_ends_at_the_time_limit(endless, monkeypatch):
    monkeypatch.setenv("ATLAS_SDC_SECONDS", "1")
    error = refusal(f"\nall_clocks; {endless}")
    assert error.code == "A0406"
    assert "c.sdc:2: still running" in error.message


@needs_tcl
@pytest.mark.skipif(sys.platform != "linux", reason="the child is found through /proc")
def test_a_busy_interpreter_ends_when_atlas_is_killed(tmp_path):
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found

    def status(pid):
        """The parent and the clock ticks spent; None once the process has ended."""
        with suppress(OSError):
            words = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            return None if words[0] == "Z" else (int(words[1]), int(words[11]))

    def busy_child():
        every = {pid: status(pid) for pid in os.listdir("/proc") if pid.isdecimal()}  # noqa: PTH208
        return next((pid for pid, at in every.items() if at and at[0] == parent.pid and at[1] > 50), None)

    files = write(tmp_path, "BUF g in out", "while 1 {}")
    command = [sys.executable, "-m", "atlas_cli", "timing", "run", *(f"--{k}={v}" for k, v in files.items())]
    with subprocess.Popen(
        command, env=os.environ | {"ATLAS_SDC_SECONDS": "120", "TMPDIR": tmp_path}
    ) as parent:
        try:
            child = wait_for(busy_child)
        finally:
            parent.kill()
    wait_for(lambda: not status(child))


@needs_tcl
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_a_growing_value_ends_at_the_memory_limit(monkeypatch):
    monkeypatch.setattr(workflow, "MAX_MEMORY", 200 << 20)
    error = refusal("set text x; while 1 {append text $text}")
    assert (error.code, "memory" in error.message) == ("A0406", True)


@needs_tcl
def test_runaway_nesting_and_size_are_refused(monkeypatch):
    assert "nested more than 64 deep" in refusal("source [info script]").message
    assert "too many nested" in refusal("proc again {} again; again").message
    monkeypatch.setattr(workflow, "MAX_BYTES", 1 << 20)
    assert refusal(gzip.compress(b" " * (8 << 20))).code == "A0003"


def test_a_missing_file_is_a_coded_error(tmp_path, tcl):
    with pytest.raises(AtlasError, match=r"gone\.sdc: No such file"):
        read_constraints([tmp_path / "gone.sdc"], design())


def summary(constraints):
    """What must not depend on how the constraints were written."""
    delays = (constraints.input_delays, constraints.output_delays)
    clock_names = [*(clock.name for clock in constraints.clocks), None]
    return {
        "clocks": {
            clock.name: (
                f"{clock.period:.3f}",
                clock.pins.tolist(),
                clock.propagated,
                str(clock.uncertainty.round(4)),
            )
            for clock in constraints.clocks
        },
        "delays": [
            {
                (pin, clock_names[clock], edge): str(value.round(4).tolist())
                for pin, clock, edge, value in zip(t.pin, t.clock, t.clock_edge, t.delay, strict=True)
            }
            for t in delays
        ],
        "tables": [
            (table.ids.tolist(), str(table.value.round(4).tolist()))
            for table in (constraints.input_slews, constraints.port_pin_loads, constraints.constants)
        ],
        "driven": sorted(pin for driver in constraints.driving_cells for pin in driver.pins.tolist()),
    }


@needs_tcl
@pytest.mark.parametrize("case", ["gcd_sky130hd", "pll_sky130hd", "wb_dma_tau15", "housekeeping_sky130hd"])
def test_a_real_file_equals_its_expansion_by_opensta(case, shared):
    folder = shared / "timing" / case
    original = folder / tomllib.loads((folder / "case.toml").read_text())["sdc"]
    ours, expanded = (
        read_constraints([path], case_design(shared, case))[0]
        for path in (original, folder / "expanded.sdc.gz")
    )
    assert ours.clocks
    assert summary(ours) == summary(expanded)


@needs_tcl
@pytest.mark.parametrize("create", ["create_clock", "create_cloc"])
def test_a_query_for_clocks_sees_those_made_since_it_was_last_asked(tmp_path, create):
    (tmp_path / "c.sdc").write_text(
        f"""create_clock -name a1 -period 1; get_clocks a*
        {create} -name a2 -period 2
        create_clock -name b -period [llength [get_clocks a*]]; get_clocks a*
        delete_clock a1
        create_cloc -name c -period [llength [get_clocks a*]]"""
    )
    clocks = read_constraints([tmp_path / "c.sdc"], design())[0].clocks
    assert {clock.name: clock.period for clock in clocks} == {"a2": 2, "b": 2, "c": 1}
