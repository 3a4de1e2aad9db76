"""The formats of `report_checks` that give each path one line."""

import math
from collections.abc import Iterator

from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc.queries.properties import DIRECTION_NAMES
from atlas_cli.render.timing.sta.checks import NAME_WIDTH, required_and_actual
from atlas_cli.render.timing.sta.numbers import Numbers, verdict
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds

NO_PATHS = "No paths found."


def _labelled(design: Design, pin: int) -> str:
    if pin < design.port_count:
        kind = DIRECTION_NAMES[design.port_direction[pin]]
    else:
        kind = design.cell_of(design.pin_instance.item(pin)).name
    return f"{f'{design.pin_name(pin)} ({kind})':{NAME_WIDTH}}"


def _times(numbers: Numbers, *times: float) -> str:
    return "".join(f" {numbers.path_time(time):>{numbers.width}}" for time in times)


def _figure(batch: Batch, row: int) -> float:
    """The slack, or the arrival of a path that has none."""
    slack: float = batch.found.slack.item(row)
    return slack if math.isfinite(slack) else batch.arrival.item(row)


def end_lines(ends: PathEnds, numbers: Numbers) -> Iterator[str]:
    """A table for each run of paths of one group."""
    title = ""
    for batch, row in ends:
        found = batch.found
        own = f"{'min_delay/hold' if found.hold else 'max_delay/setup'} group {batch.group}"
        if own != title:
            yield from (
                *[""] * bool(title),
                own,
                "",
                *required_and_actual("Endpoint", "Delay", numbers.width),
            )
            title = own
        arrival, slack = batch.arrival.item(row), found.slack.item(row)
        times = _times(numbers, arrival - slack if found.hold else arrival + slack, arrival, slack)
        yield f"{_labelled(batch.made.source.design, found.endpoint_pin.item(row))}{times} {verdict(slack)}"
    yield from [""] if ends else [NO_PATHS, ""]


def summary_lines(ends: PathEnds, numbers: Numbers) -> Iterator[str]:
    yield f"{'Startpoint':{NAME_WIDTH}} {'Endpoint':{NAME_WIDTH}} {'Slack':>{numbers.width}}"
    yield "-" * (2 * NAME_WIDTH + numbers.width + 1)
    for batch, row in ends:
        design, pins = (
            batch.made.source.design,
            (batch.startpoint.item(row), batch.found.endpoint_pin.item(row)),
        )
        yield " ".join(_labelled(design, pin) for pin in pins) + _times(numbers, _figure(batch, row))
    yield from [""] if ends else [NO_PATHS, ""]


def slack_lines(ends: PathEnds, numbers: Numbers) -> Iterator[str]:
    yield f"{'Group':{NAME_WIDTH}} {'Slack':>{numbers.width}}"
    yield "-" * (NAME_WIDTH + numbers.width + 1)
    for batch, row in ends:
        yield f"{batch.group:{NAME_WIDTH}}{_times(numbers, _figure(batch, row))}"
    yield from [""] if ends else [NO_PATHS, ""]


LIST_FORMATS = {"end": end_lines, "summary": summary_lines, "slack_only": slack_lines}
