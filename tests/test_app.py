"""The one path by which any failure becomes a message, JSON and an exit code."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from atlas_cli import __version__
from atlas_cli.api import AtlasError, run_timing
from tests.support.command import COMMAND, atlas, atlas_json
from tests.support.imported import EXAMPLES, imported
from tests.support.random_problems import chain
from tests.support.terminal import on_terminal

WITH_A_BUG = """
import atlas_cli.workflows.timing.run as workflow
from atlas_cli.app import main
def run_timing(*args, **kwargs):
    raise {failure}
workflow.run_timing = run_timing
main()
"""


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    path = tmp_path_factory.mktemp("problem") / "chain.npz"
    np.savez(path, **chain(5000))
    return path


@pytest.fixture
def earlier(tmp_path):
    """An output that exists already. After the test it must be as it was, with nothing beside it."""
    (tmp_path / "out").mkdir()
    path = tmp_path / "out/result.npz"
    path.write_text("earlier")
    yield path
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "earlier")]


def started(*arguments, command="run", **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, "timing", command, *map(str, arguments)], **streams | options)


def test_a_usage_error_is_coded_and_points_to_the_help():
    error = atlas_json("timing", "--no-such-flag", status=2)["error"]
    assert (error["kind"], error["code"]) == ("INVALID_ARGUMENT", "A0001")
    assert error["hint"] == "see `atlas timing --help`"


@pytest.mark.parametrize("words", [[], ["timing"]])
def test_a_group_alone_shows_its_help(words):
    assert atlas(*words).stdout.startswith(" ".join(["Usage: atlas", *words]))


def test_the_version_is_the_package_s():
    assert atlas("--version").stdout == f"atlas {version('atlas-cli')}\n" == f"atlas {__version__}\n"


def test_an_error_goes_to_stderr_and_with_json_into_the_one_document():
    message = "no é.npz: No such file or directory"
    text, as_json = (atlas("timing", "run", "no é.npz", *flag, status=3) for flag in ([], ["--json"]))
    assert (text.stdout, text.stderr.splitlines()[0]) == ("", f"error A0002 INPUT_REJECTED: {message}")
    assert json.loads(as_json.stdout) == {
        "schema": 1,
        "command": "timing run",
        "ok": False,
        "warnings": [],
        "error": {
            "kind": "INPUT_REJECTED",
            "code": "A0002",
            "message": message,
            "hint": "check the path and the file",
        },
    }


@pytest.mark.parametrize(
    ("failure", "debug", "status", "words"),
    [
        ("KeyError(7)", False, 70, "A0099 INTERNAL: unexpected KeyError: 7"),
        ("KeyError(7)", True, 70, "A0099 INTERNAL: unexpected KeyError: 7"),
        ("""RuntimeError("can't start new thread")""", False, 3, "A0006 INPUT_REJECTED: the system refused"),
        ("MemoryError", False, 3, "A0003 INPUT_REJECTED: memory ran out"),
    ],
)
def test_an_unforeseen_failure_is_coded_and_has_a_traceback_only_under_debug(failure, debug, status, words):
    command = [sys.executable, "-c", WITH_A_BUG.format(failure=failure), "timing", "run", "x"]
    done = subprocess.run(command + ["--debug"] * debug, capture_output=True, text=True)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (status, True, debug)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_reader_that_has_gone_ends_the_command_quietly(problem, form):
    reader, writer = os.pipe()
    os.close(reader)  # before the command starts, or a quick one could finish first
    process = started(problem, *form, stdout=writer)
    os.close(writer)
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_pipe_that_closes_during_one_output_leaves_another_intact(problem, earlier):
    process = started(problem, "--out", earlier, "--pins", "/dev/stdout")
    assert process.stdout.readline().startswith("pin,")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_output_to_stdout_does_not_replace_the_log_that_stdout_is(problem, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        assert started(problem, "--pins", "/dev/stdout", stdout=stream).wait() == 0
    assert log.read_text().startswith("earlier\npin,")


def test_a_disk_that_fills_leaves_the_earlier_output(problem, earlier):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = atlas(
        "timing", "run", problem, "--out", earlier, status=3, env=environment, preexec_fn=little_room
    )
    assert f"A0004 INPUT_REJECTED: {earlier}: File too large" in done.stderr


def test_one_output_that_fails_holds_back_the_others(problem, earlier):
    done = atlas("timing", "run", problem, "--out", earlier, "--pins", "/dev/full", status=3)
    assert "/dev/full: No space left on device" in done.stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_full_disk_under_stdout_is_an_error(problem, form):
    with Path("/dev/full").open("w") as full:
        process = started(problem, *form, stdout=full)
    assert (
        process.stderr.readline() == "error A0004 INPUT_REJECTED: standard output: No space left on device\n"
    )
    assert process.wait() == 3


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_a_signal_while_writing_leaves_the_earlier_output(problem, earlier, tmp_path, number, status):
    os.mkfifo(stalled := tmp_path / "unread")  # opening it blocks, with the first output still a draft
    process = started(problem, "--out", earlier, "--pins", stalled, "--json", preexec_fn=_hear_ctrl_c)
    while not any(draft.stat().st_size for draft in earlier.parent.glob(".*")) and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(number)
    stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in stderr) == (status, False)
    assert number != signal.SIGINT or json.loads(stdout)["error"]["code"] == "A0506"


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_report_that_a_full_disk_cuts_short_is_an_error(tmp_path, unbuffered):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "report").open("w") as report:
        process = started(EXAMPLES / "circuit.npz", stdout=report, env=environment, preexec_fn=little_room)
    assert "A0004 INPUT_REJECTED: standard output: File too large" in process.stderr.read()
    assert process.wait() == 3


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("timing run circuit.npz >&-", 3),
        ("timing run circuit.npz --json >&- 2>&- <&-", 3),
        ("--help >/dev/full", 3),
        ("--version >&-", 3),
        ("timing run circuit.npz 2>&-", 0),
        ("timing run circuit.npz --check 2>&-", 6),
        ("timing run circuit.npz --check 2>/dev/full", 6),
        ("timing run missing.npz 2>&-", 3),
    ],
)
def test_a_closed_or_full_stream_gives_the_right_exit_code(words, status):
    done = subprocess.run(["sh", "-c", f'"$@" {words}', "sh", *COMMAND], cwd=EXAMPLES, capture_output=True)
    assert (done.returncode, b"error" in done.stdout, b"Traceback" in done.stderr) == (status, False, False)


def test_a_dash_as_an_output_is_stdout_in_place_of_the_report(tmp_path):
    example = EXAMPLES / "circuit.npz"
    done = atlas("timing", "run", example, "--endpoints", "-", "--check", status=6, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    atlas("timing", "run", example, "--endpoints", tmp_path / "e.csv")
    assert done.stdout == (tmp_path / "e.csv").read_text()
    assert (
        "both need standard output"
        in atlas_json("timing", "run", example, "--pins", "-", status=2)["error"]["message"]
    )
    atlas("timing", "run", example, "--pins", "-", "--endpoints", "-", status=2)


def test_an_arrival_with_no_slew_is_null_in_json(tmp_path):
    np.savez(tmp_path / "p.npz", **chain(2) | {"class_slew": np.full((1, 2, 2), -2)})
    assert atlas_json("timing", "run", tmp_path / "p.npz")["latest_arrivals"][0]["slew_ns"] is None


@pytest.mark.parametrize("size", [0, None])
def test_a_problem_that_is_overwritten_during_a_run_is_a_coded_error(problem, earlier, tmp_path, size):
    file = shutil.copy(EXAMPLES / "circuit.npz", tmp_path / "p.npz")

    def overwrite(phase, _):
        if phase == "preparing the problem":
            file.write_bytes(problem.read_bytes()[:size])

    with pytest.raises(AtlasError, match=r"p\.npz: the file was changed during the run") as caught:
        run_timing(file, out=earlier, progress=overwrite)
    assert caught.value.kind.exit_code == 3


@pytest.mark.parametrize("output", [[], ["--endpoints", "-"]])
def test_control_and_bidirectional_characters_do_not_reach_a_terminal(tcl, tmp_path, output):
    netlist = "module top (input k, input a); DFF_X1 \\r\u202eevil\x9b (.CK(k), .D(a)); endmodule"
    file = imported(tmp_path, netlist, "create_clock -period 1 k; set_input_delay 0.1 -clock k a")
    shown = on_terminal([*COMMAND, "timing", "run", file, *output])
    assert ("\\u202eevil\\x9b" in shown, "\u202e" in shown, "\x9b" in shown) == (True, False, False)


@pytest.mark.parametrize(("command", "option"), [("run", "--repeat"), ("sweep", "--samples")])
def test_ctrl_c_ends_a_long_command(command, option):
    problem = EXAMPLES / "circuit.npz"
    process = started(problem, option, 10**9, command=command, preexec_fn=_hear_ctrl_c)
    while process.poll() is None and _cpu_seconds(process) < 1.5:  # well past start-up, on any machine
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("", "error A0506 CANCELLED: cancelled\n")
    assert process.returncode == 130


def _cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _hear_ctrl_c():
    """A shell's background job inherits SIGINT as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
