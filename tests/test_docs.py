"""Every `console` and `python` block of the README and the docs runs, and prints what the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.console import Example, examples, matches

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if any(examples(page.read_text()))]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name)
def test_the_examples_of_a_page_run_as_shown(page, tmp_path, request):
    found = list(examples(page.read_text()))
    if any("sdc" in example.source for example in found):
        request.getfixturevalue("tcl")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ATLAS_BUILD_DIR": str(tmp_path / ".build"),
        "COLUMNS": "80",
    }
    python = ""  # a later block may use the names of an earlier one
    for example in found:
        if example.language == "python":
            python += example.source
        command = [sys.executable, "-c", python] if example.output is None else ["bash", "-c", example.source]
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        story = f"$ {example.source}\n{done.stdout}"
        assert done.returncode == 0 or "error A0" in (example.output or ""), story
        assert example.output is None or matches(example.output, done.stdout), story


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_examples_are_read_with_their_continued_lines():
    page = "```console\n$ a \\\n  b\nout\n$ c\n```\n```sh\nnot run\n```\n```python\nx = 1\n```\n"
    assert list(examples(page)) == [
        Example("console", "a \\\n  b", "out\n"),
        Example("console", "c", ""),
        Example("python", "x = 1\n", None),
    ]


@pytest.mark.parametrize(
    ("shown", "actual", "same"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a ... c\n", "a b c\n", True),
        ("took 3.20 ms\n", "took  1.5 s\n", True),
        ("slack 1.0 ns\n", "slack 1.1 ns\n", False),
        ("a\n", "a\nb\n", False),
        ("", "a\n", False),
    ],
)
def test_only_gaps_and_durations_may_differ(shown, actual, same):
    assert matches(shown, actual) == same
