import subprocess
import sys

import pytest

from atlas_cli.core.errors import Notice
from atlas_cli.render.layout import BAD, Column, bar, table
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import deliver
from atlas_cli.render.words import counted, duration
from tests.support.command import COMMAND
from tests.support.terminal import on_terminal, without_styles

SLOW_JOB = """
import time
from atlas_cli.render.terminal import progress
with progress() as report:
    report("reading [bold]x", 0.5)
    time.sleep({seconds})
"""


def test_piped_text_is_plain_uncut_and_unpadded(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "40")
    name = "[red]:smile:" + "x" * 300
    rows = [(name, "1.5", bar(0.5, 4, BAD)), ("b", "-10.0", "")]
    columns = [Column("pin", wrap=True), Column("slack", number=True), Column("")]
    deliver(Report(text=lambda: [table(columns, rows)]), "test", as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        f"  {'pin':<312}  slack",
        f"  {name}    1.5  ██",
        f"  {'b':<312}  -10.0",
    ]


def test_control_characters_in_a_name_are_shown_and_not_sent(capsys):
    deliver(
        Report(text=lambda: ["a\x1b[2Jb"], warnings=[Notice("A0000", "c\x1b]0;d")]), "test", as_json=False
    )
    assert capsys.readouterr() == ("a\\x1b[2Jb\n", "warning A0000: c\\x1b]0;d\n")


def test_progress_shows_only_on_a_terminal_and_in_a_long_job():
    quick, slow = ([sys.executable, "-c", SLOW_JOB.format(seconds=seconds)] for seconds in (0, 1.5))
    assert "reading [bold]x 50%" in on_terminal(slow)
    assert "reading" not in on_terminal(quick)
    assert subprocess.run(slow, capture_output=True, check=True).stderr == b""


def test_a_terminal_gets_messages_broken_between_words_and_commands_whole():
    command = [*COMMAND, "doctor", "--gpu", "b200", "--target", "hopper"]
    lines = without_styles(on_terminal(command, columns=40)).splitlines()
    assert lines[-7:] == [
        "    are built for sm_90a, but B200 has",
        "    compute capability 10.0: sm_90a runs",
        "    only on 9.0",
        "  fix: rebuild with",
        "    `ATLAS_TARGET_HW=b200 atlas kernels build`",
        "    (kernels/b200/HARDWARE.toml), or use",
        "    the image built for this GPU",
    ]


@pytest.mark.parametrize(("seconds", "text"), [(4.17e-5, "41.7 µs"), (0.0032, "3.20 ms"), (128.4, "128 s")])
def test_a_duration_has_three_digits(seconds, text):
    assert duration(seconds) == text


def test_a_count_agrees_with_its_noun():
    assert (counted(1, "cell"), counted(1200, "cell")) == ("1 cell", "1,200 cells")
