"""The tables of `report_check_types`, and the findings of `check_setup` and `report_parasitic_annotation`."""

from collections.abc import Callable, Iterator, Sequence

from atlas_cli.render.timing.sta.numbers import Numbers, fixed, verdict
from atlas_cli.workflows.timing.shell.rules import RuleRows

NAME_WIDTH = 36
_TITLES = {  # of the table, and of the column of values
    "max_transition": ("max slew", "Slew"),
    "max_fanout": ("max fanout", "Fanout"),
    "max_capacitance": ("max capacitance", "Cap"),
    "min_capacitance": ("min capacitance", "Cap"),
}
_FINDINGS = {  # {s} is the plural's ending
    "-no_input_delay": "input port{s} missing set_input_delay",
    "-no_output_delay": "output port{s} missing set_output_delay",
    "-multiple_clock": "register/latch pin{s} with multiple clocks",
    "-no_clock": "unclocked register/latch pin{s}",
    "-unconstrained_endpoints": "unconstrained endpoint{s}",
    "-loops": "combinational loop{s} in the design",
    "-generated_clocks": "generated clock{s} not connected to a clock source",
}


def required_and_actual(subject: str, quantity: str, width: int) -> list[str]:
    """The head of a table of limits."""
    return [
        f"{'':{NAME_WIDTH}} {'Required':>{width}} {'Actual':>{width}}",
        f"{subject:{NAME_WIDTH}} {quantity:>{width}} {quantity:>{width}} {'Slack':>{width}}",
        "-" * (NAME_WIDTH + 3 * width + 3),
    ]


def _style(rule: str, numbers: Numbers) -> tuple[Callable[[float], str], int]:
    if rule == "max_fanout":
        return lambda value: fixed(value, 0), 6
    return numbers.capacitance if rule.endswith("capacitance") else numbers.time, numbers.width


def rule_table(rows: RuleRows, names: Sequence[str], numbers: Numbers) -> Iterator[str]:
    text, width = _style(rows.rule, numbers)
    first, second = rows.limit, rows.value
    if rows.rule == "min_period":
        yield f"{'':{NAME_WIDTH}} {'':{width}} {'Min':>{width}}"
        yield from required_and_actual("Pin", "Period", width)[1:]
        first, second = second, first
    elif rows.rule in _TITLES:
        title, heading = _TITLES[rows.rule]
        yield from (
            title,
            "",
            f"{'Pin':{NAME_WIDTH}} {'Limit':>{width}} {heading:>{width}} {'Slack':>{width}}",
        )
        yield "-" * (NAME_WIDTH + 3 * width + 3)
    else:
        yield from required_and_actual("Pin", "Width", width)
        names = [
            f"{name} ({('high', 'low')[edge]})" for name, edge in zip(names, rows.transition, strict=True)
        ]
    row = f"%-{NAME_WIDTH}s %{width}s %{width}s %{width}s %s"
    for name, limit, value, slack in zip(
        names, first.tolist(), second.tolist(), rows.slack.tolist(), strict=True
    ):
        yield row % (name, text(limit), text(value), text(slack), verdict(slack))
    yield ""


def rule_details(rows: RuleRows, names: Sequence[str], numbers: Numbers) -> Iterator[str]:
    """What -verbose shows: a small sum for each pin."""
    text, width = _style(rows.rule, numbers)
    title = _TITLES[rows.rule][0] if rows.rule in _TITLES else rows.rule.replace("_", " ")
    yield from (title, "")
    for name, limit, value, slack in zip(
        names, rows.limit.tolist(), rows.value.tolist(), rows.slack.tolist(), strict=True
    ):
        yield f"Pin {name}"
        yield f"{title} {text(limit):>{width}}"
        yield f"{title[4:]:{len(title)}} {text(value):>{width}}"
        yield "-" * (len(title) + width + 1)
        yield from (f"{'Slack':{len(title)}} {text(slack):>{width}} {verdict(slack)}", "")


def setup_finding(option: str, names: Sequence[str], *, verbose: bool) -> Iterator[str]:
    """SiliconCompiler takes any digits of the first line for the count."""
    verb, ending = ("is", "") if len(names) == 1 else ("are", "s")
    yield f"Warning: There {verb} {len(names)} {_FINDINGS[option].format(s=ending)}."
    if verbose:
        yield from (f"  {name}" for name in names)


def annotation_report(bare: Sequence[str], partial: dict[str, list[str]], *, listed: bool) -> Iterator[str]:
    """LibreLane takes a line with exactly one leading space for a driver."""
    yield f"Found {len(bare)} unannotated drivers."
    if listed:
        yield from (f" {name}" for name in bare)
    yield f"Found {len(partial)} partially unannotated drivers."
    for driver in sorted(partial) if listed else ():
        yield f" {driver}"
        yield from (f"  {load}" for load in partial[driver])
