"""Finding and reporting timing paths."""

import math
from dataclasses import fields

import numpy as np

from atlas_cli.commands.shell.session import any_number
from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.paths.query import PathQuery, Selection
from atlas_cli.core.timing.design.constraints import BOTH, ExceptionKind, Points
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.commands.exceptions import selected_paths
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.words import integer, invalid, quoted, unsupported
from atlas_cli.render.timing.sta.numbers import INFINITY
from atlas_cli.render.timing.sta.path_lists import LIST_FORMATS, NO_PATHS
from atlas_cli.render.timing.sta.path_report import FULL_FORMATS, PathStyle, path_reports
from atlas_cli.render.timing.sta.path_table import Fields
from atlas_cli.workflows.timing.shell import codes, path_groups
from atlas_cli.workflows.timing.shell.interpreter import Value
from atlas_cli.workflows.timing.shell.path_ends import PathEnds
from atlas_cli.workflows.timing.shell.path_groups import Request, find_path_ends

COMMANDS = Commands()
_SEARCH = (
    "-from= -rise_from= -fall_from= -through=... -rise_through=... -fall_through=... "
    "-to= -rise_to= -fall_to= -path_delay= -path_group= -unconstrained "
    "-group_path_count= -group_count= -endpoint_path_count= -endpoint_count= -unique_paths_to_endpoint "
    "-unique_edges_to_endpoint -slack_max= -slack_min= -sort_by_slack -corner= -scenes="
)
_STYLE = "-format= -fields= -digits= -no_line_splits"
_FORMATS = (*FULL_FORMATS, *LIST_FORMATS, "json")
_PATH_DELAYS = {  # whether each search is for hold, and the edges at the endpoint
    "min_max": ((True, False), BOTH),
    **{
        side + suffix: ((side == "min",), edges)
        for side in ("min", "max")
        for suffix, edges in {"": BOTH, "_rise": (True, False), "_fall": (False, True)}.items()
    },
}
# A word is taken for the field that it begins like, since flows write `nets`, `cap` and `hierarcial_pins`.
_FIELD_STEMS = {field.name[:3]: field.name for field in fields(Fields)}
_LACKING_FIELDS = ("src", "var")


@COMMANDS.add("report_checks", f"{_SEARCH} {_STYLE}")
def report_checks(shell: Shell, call: Call) -> None:
    """Print the worst paths of each path group."""
    style = path_style(shell, call, "full")
    print_paths(shell, _find(shell, call), style)


@COMMANDS.add("find_timing_paths", _SEARCH)
def find_timing_paths(shell: Shell, call: Call) -> Value:
    """Return those paths as objects, with properties such as startpoint, endpoint and slack."""
    shell.tcl.forget()
    return shell.path_handles.add(_find(shell, call))


@COMMANDS.add("sta::report_path_end sta::report_path_ends", f"{_STYLE} paths")
def report_path_ends(shell: Shell, call: Call) -> None:
    print_paths(shell, shell.path_handles.ends(call.arguments[0].split()), path_style(shell, call, "full"))


@COMMANDS.add("sta::path_group_names", "")
def path_group_names(shell: Shell, call: Call) -> Value:
    workspace = shell.workspace
    constraints = workspace.constraints(workspace.mode)
    named = sorted({each.group for each in constraints.exceptions if each.kind is ExceptionKind.GROUP} - {""})
    others = (
        path_groups.ASYNCHRONOUS,
        path_groups.PATH_DELAY,
        path_groups.GATED_CLOCK,
        path_groups.UNCONSTRAINED,
    )
    return list(dict.fromkeys([*workspace.mode.draft.clock_ids, *named, *others]))


def path_style(shell: Shell, call: Call, default_format: str) -> PathStyle:
    chosen = call.options.get("-format", default_format)
    if chosen not in _FORMATS:
        hint = f"use one of {' '.join(_FORMATS)}"
        raise unsupported(f"the format {quoted(chosen)} is not supported", hint)
    shown = {}
    for word in shell.tcl.split(call.options.get("-fields", "")):
        if word.startswith(_LACKING_FIELDS):
            raise unsupported(f"the field {quoted(word)} is not supported")
        if word[:3] in _FIELD_STEMS:
            shown[_FIELD_STEMS[word[:3]]] = True
        else:
            shell.warn_here(codes.IGNORED_WORD, f"unknown field {quoted(word)}")
    corners = shell.workspace.corners.values()
    has_modes = len({corner.mode for corner in corners}) > 1
    split_lines = "-no_line_splits" not in call
    return PathStyle(chosen, Fields(**shown), shell.numbers(call), split_lines, len(corners) > 1, has_modes)


def print_paths(shell: Shell, ends: PathEnds, style: PathStyle) -> None:
    if style.format == "json":
        from atlas_cli.render.timing.sta.path_json import paths_json

        shell.print(paths_json(ends))
    elif style.format in LIST_FORMATS:
        shell.print(LIST_FORMATS[style.format](ends, style.numbers))
    elif not ends:
        shell.print([NO_PATHS])
    else:
        for text in path_reports(ends, style):
            shell.output.write(text)


def _find(shell: Shell, call: Call) -> PathEnds:
    shell.workspace.require_link()
    if (path_delay := call.options.get("-path_delay", "max")) not in _PATH_DELAYS:
        raise invalid(f"-path_delay is one of {' '.join(_PATH_DELAYS)}")
    with shell.draft() as draft:
        selected = selected_paths(draft, call, ExceptionKind.GROUP, BOTH)
        if not selected:  # listing every path instead would hide the mistake
            raise AtlasError(codes.UNKNOWN_NAME, "a list of -from, -through or -to names nothing")
        starts, ends = (
            [_selection(draft, points) for points in dict.fromkeys(side) if points]
            for side in zip(*((each.start, each.end) for each in selected), strict=True)
        )
        throughs = [_selection(draft, points) for points in selected[0].throughs]
        clock_names = [clock.name if clock else "" for clock in draft.clocks]
    per_endpoint = _count(call, "-endpoint_path_count", "-endpoint_count") or 1
    query = PathQuery(
        _count(call, "-group_path_count", "-group_count") or per_endpoint,
        starts,
        ends,
        throughs=throughs,
        per_endpoint=per_endpoint,
        unique_pins="-unique_paths_to_endpoint" in call and per_endpoint > 1,
        unique_edges="-unique_edges_to_endpoint" in call and per_endpoint > 1,
        slack_min=_slack_bound(shell, call, "-slack_min", -math.inf),
        slack_max=_slack_bound(shell, call, "-slack_max", math.inf),
    )
    holds, edges = _PATH_DELAYS[path_delay]
    request = Request(
        query,
        holds,
        clock_names,
        edges,
        _groups(shell, call),
        or_unconstrained="-unconstrained" in call,
        sort_by_slack="-sort_by_slack" in call,
    )
    return find_path_ends(shell.workspace, shell.corners(call), request)


def _selection(draft: Draft, points: Points) -> Selection:
    pins = np.concatenate([points.pins, draft.connections.instance_pins(points.instances)])
    return Selection(pins, points.clocks, points.transitions, points.out_of_order)


def _count(call: Call, *spellings: str) -> int | None:
    option = call.one_of(*spellings)
    return integer(call.options[option], option, least=1) if option else None


def _slack_bound(shell: Shell, call: Call, option: str, unbounded: float) -> float:
    if option not in call:
        return unbounded
    value = any_number(call.options[option])
    return math.copysign(math.inf, value) if abs(value) >= INFINITY else value * shell.workspace.units.time_ns


def _groups(shell: Shell, call: Call) -> set[str] | None:
    """As in OpenSTA, an unknown group is only a warning, and with no known one every group is reported."""
    if "-path_group" not in call:
        return None
    text = call.options["-path_group"]
    known = path_group_names(shell, call)
    assert isinstance(known, list)
    names = [text] if text in known else shell.tcl.split(text)
    names = [shell.run_sdc("get_name", [name]) if name.startswith("clock@") else name for name in names]
    for name in names:
        if name not in known:
            shell.warn_here(codes.IGNORED_WORD, f"unknown path group {quoted(name)}")
    return set(names).intersection(known) or None
