"""A `Signoff` as named arrays in a problem file, and back again with every index checked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from atlas_cli.core.timing.analysis.signoff.exceptions import ExceptionTable
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, flattened
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.record import Problem

VERSION = 2  # only for a design that needs it, so that the first release still opens all others
_RECENT_FLAGS = ("same_min_max", "same_min_max_slew", "margin_if_late")
_PREFIX = "signoff"
EXCEPTIONS_VERSION = 1
_EXCEPTIONS_PREFIX = "exceptions"


def signoff_arrays(signoff: Signoff) -> dict[str, Array]:
    """The arrays to store beside the problem's own."""
    table = signoff.exceptions
    optional = flattened(table, _EXCEPTIONS_PREFIX, EXCEPTIONS_VERSION) if table else {}
    relations = signoff.relations
    is_recent = any(getattr(relations, name).any() for name in _RECENT_FLAGS)
    is_recent |= bool(np.any(relations.kind > CheckKind.LATCH_SETUP))
    return flattened(signoff, _PREFIX, VERSION if is_recent else 1) | optional


def read_signoff(arrays: Mapping[str, Array], problem: Problem, file: str) -> Signoff | None:
    """The importer's arrays, or None if the problem did not come from the importer."""
    reader = ArrayReader(arrays, _PREFIX, file)
    signoff = reader.read(Signoff, VERSION)
    if signoff is None:
        return None
    names = signoff.names
    counts = {
        "nodes": problem.graph.node_count,
        "arcs": len(problem.graph.arc_source),
        "tables": len(problem.lut_bank.table_start),
        "instances": len(names.instances),
        "cells": len(names.cells),
        "members": len(names.members),
        "clocks": len(signoff.clocks.names),
        "pins": signoff.layout.pin_node.size,
    }
    reader.check(counts)
    _check_agreement(signoff, reader)
    if arrays[f"{_PREFIX}_format"] == 1:
        never: dict[str, Any] = dict.fromkeys(_RECENT_FLAGS, np.zeros_like(signoff.relations.borrows))
        relations = replace(signoff.relations, **never)
        signoff = replace(signoff, relations=relations)
    counts["relations"] = len(signoff.relations.kind)
    return replace(
        signoff, exceptions=_read_exceptions(ArrayReader(arrays, _EXCEPTIONS_PREFIX, file), counts)
    )


def _read_exceptions(reader: ArrayReader, counts: dict[str, int]) -> ExceptionTable | None:
    table = reader.read(ExceptionTable, EXCEPTIONS_VERSION)
    if table is None:
        return None
    lists = table.lists
    own = {
        "exceptions": len(table.places),
        "groups": len(table.group_names),
        "lists": lists.transitions.size // 2,
    }
    reader.check(counts | own)
    reader.require_offsets("list_start", len(table.list_of))
    reader.require("list_start", np.diff(table.list_start) >= 2, "leaves no room for -from and -to")
    reader.require_offsets("lists_pin_start", len(lists.pins))
    reader.require_offsets("lists_clock_start", len(lists.clocks))
    return table


def _check_agreement(signoff: Signoff, reader: ArrayReader) -> None:
    names, checks = signoff.names, signoff.checks
    if len(names.top) != 1:
        reader.refuse("names_top_start", "must hold one name")
    if (names.pin_start[0], names.pin_start[-1]) != (len(names.ports), len(signoff.layout.pin_node)):
        reader.refuse("names_pin_start", "must run from the last port to the last pin")
    members, pins = np.diff(names.member_start), np.diff(names.pin_start)
    reader.require("names_member_start", members >= 0, "is above the next")
    fits = pins == members[names.instance_cell]
    reader.require("names_pin_start", fits, "does not fit the instance's cell")
    reader.require("endpoint_pin", np.diff(signoff.endpoint_pin) > 0, "is not below the next")
    reader.require("checks_endpoint", checks.endpoint[:-1] <= checks.endpoint[1:], "is above the next")
