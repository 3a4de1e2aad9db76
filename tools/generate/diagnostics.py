"""docs/diagnostics.md, from every `codes` module."""

from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from itertools import groupby
from pathlib import Path

import atlas_cli
from atlas_cli.core.errors import ErrorCode, WarningCode

Code = ErrorCode | WarningCode

# An invalid problem is the user's fault in a file and the caller's in memory, under one code.
_TWO_KINDS = "A0505"
_SUBJECTS = {
    "A00": "Any command",
    "A01": "Doctor",
    "A02": "Plan",
    "A03": "Libraries, netlists and parasitics",
    "A04": "Constraints",
    "A05": "Backends and problem files",
    "A06": "Timing import and analysis",
    "A07": "Timing reports and design rules",
    "A08": "Edits, the shell and exports",
    "A09": "Sweeps",
}
_INTRODUCTION = """\
<!-- Made by `make generated` from the `codes.py` modules. Edit those. -->
# Diagnostics

Every error and warning has a code that stays the same from release to release. An error also has a kind,
which decides the exit code. A warning leaves the exit code alone.

Both go to stderr, with the place, the cause and, on a line of its own, the fix:

```console
$ atlas timing run missing.npz
error A0002 INPUT_REJECTED: missing.npz: No such file or directory
  fix: ...
```

With `--json`, stdout gets one document whose `ok` is false and whose `error` has `kind`, `code`, `message`
and `hint`. Its `warnings` each have `code`, `message` and `hint`. `--debug` adds the traceback to stderr.
A command whose reader has gone, as after `| head`, ends quietly with exit code 141.
"""


def listed_codes() -> list[Code]:
    package = Path(atlas_cli.__file__).parent
    names = (
        ".".join(path.relative_to(package.parent).with_suffix("").parts) for path in package.rglob("codes.py")
    )
    values = (value for name in names for value in vars(import_module(name)).values())
    return sorted({value for value in values if isinstance(value, Code)}, key=lambda c: (c.code, c.summary))


def diagnostics_page(codes: Iterable[Code]) -> str:
    codes = list(codes)
    _refuse_collisions(codes)
    lines = [_INTRODUCTION]
    for prefix, group in groupby(codes, key=lambda code: code.code[:3]):
        lines += [f"## {_SUBJECTS[prefix]}\n", "| Code | Kind | Exit | Meaning |", "|---|---|---|---|"]
        lines += [*map(_row, group), ""]
    return "\n".join(lines)


def _refuse_collisions(codes: list[Code]) -> None:
    meanings = defaultdict(list)
    for code in codes:
        meanings[code.code].append(code.summary)
    for name, summaries in meanings.items():
        if len(summaries) > (2 if name == _TWO_KINDS else 1):
            raise ValueError(f"{name} has several meanings: {summaries}")


def _row(code: Code) -> str:
    kind = f"`{code.kind}` | {code.kind.exit_code}" if isinstance(code, ErrorCode) else "warning |"
    summary = code.summary.replace("|", r"\|")
    return f"| {code.code} | {kind} | {summary} |"
