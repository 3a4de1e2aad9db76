"""Reading the examples out of a Markdown page, and comparing their output with a real run's."""

import re
from dataclasses import dataclass

_FENCE = re.compile(r"^( *)```(console|python)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_PROMPT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
_DURATION = re.compile(r" *\b\d[\d.,]* (?:µs|ms|s)\b *")


@dataclass(frozen=True)
class Example:
    language: str
    source: str
    output: str | None  # None: not shown


def examples(page):
    """The page's commands with the output shown under each, and its Python blocks, in order."""
    for indent, language, body in _FENCE.findall(page):
        body = re.sub(rf"(?m)^{indent}", "", body)
        if language == "python":
            yield Example(language, body, None)
            continue
        before, *parts = _PROMPT.split(body)
        assert not before, f"a console block starts with a command:\n{body}"
        for command, output in zip(parts[::2], parts[1::2], strict=True):
            yield Example(language, command, output)


def matches(shown, actual):
    """Whether `actual` is what the page shows, where `...` stands for anything and durations are free."""
    lines = _DURATION.sub(" <duration> ", shown).strip("\n").splitlines()
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in lines
    )
    actual = _DURATION.sub(" <duration> ", actual).strip("\n")
    return re.fullmatch(pattern, actual + "\n" if actual else "") is not None
