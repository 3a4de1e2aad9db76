"""The files that are made from the code: `make generated` writes them, and a test fails when they drift."""

from pathlib import Path

from tools.generate.commands import programs
from tools.generate.completions import completions
from tools.generate.diagnostics import diagnostics_page, listed_codes
from tools.generate.manual import man_pages

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("man", "completions")  # these hold nothing else


def generated_files() -> dict[Path, str]:
    trees = programs()
    commands = [command for tree in trees for command in tree.walk()]
    return {
        **{ROOT / "man" / name: text for name, text in man_pages(commands).items()},
        **{ROOT / "completions" / name: text for tree in trees for name, text in completions(tree).items()},
        ROOT / "docs/diagnostics.md": diagnostics_page(listed_codes()),
    }
