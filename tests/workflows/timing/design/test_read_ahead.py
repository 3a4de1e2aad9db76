"""Files that are read side by side."""

import os
import subprocess
import sys
import threading
from itertools import repeat

import pytest

from atlas_cli.api import AtlasError, run_timing
from atlas_cli.workflows.timing.design.read_ahead import ReadAhead
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from tests.support.imported import EXAMPLES

PAIR = {"verilog": "pair.v", "liberty": "cells.lib", "sdc": "pair.sdc", "spef": "pair.spef"}


@pytest.mark.parametrize("first", range(4))
def test_of_several_faulty_files_the_same_one_is_always_named(tcl, tmp_path, first):
    files = {kind: EXAMPLES / name for kind, name in PAIR.items()}
    for kind in list(PAIR)[first:]:
        files[kind] = tmp_path / kind
        files[kind].write_text("nonsense (")
    with pytest.raises(AtlasError, match=f"{tmp_path / list(PAIR)[first]}:1"):
        run_timing(**files)


def test_a_file_is_read_once_on_another_thread_but_a_pipe_when_it_is_asked_for(tmp_path):
    file, pipe, readers = EXAMPLES / "pair.v", tmp_path / "pipe", []
    os.mkfifo(pipe)

    def reader():
        readers.append(threading.current_thread())
        return readers[-1]

    with ReadAhead(SharedFiles()) as ahead:
        for path in file, file, pipe:
            ahead.start("text", [path], reader)
        assert ahead.read("text", [file], reader) is not threading.current_thread()
        assert ahead.read("text", [pipe], reader) is threading.current_thread()
    assert len(readers) == 2


def test_a_long_file_is_dropped_when_nobody_waits_for_it_and_no_part_of_it_is_kept():
    shared, files, begun = SharedFiles(), [EXAMPLES / "pair.spef"], threading.Event()
    shared.expect(files)
    with ReadAhead(shared) as ahead:
        ahead.start("text", files, lambda: {begun.set() for _ in ahead.while_open(repeat(b""))})
        begun.wait()
    assert shared.read("text", files, lambda: "anew") == "anew"


def test_the_readers_that_a_command_starts_first_finish_without_numpy(tcl):
    script = f"""
import sys
from pathlib import Path
from atlas_cli.workflows.timing.design.starting import started_readers

library, netlist = Path({str(EXAMPLES / "cells.lib")!r}), Path({str(EXAMPLES / "pair.v")!r})
with started_readers([library], [netlist], [Path("any.sdc")]) as (ahead, tcl):
    ahead.read("liberty text", [library], sys.exit), ahead.read("verilog", [netlist], sys.exit)
print("numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
