"""The endpoint and pin tables as CSV. A pin table has millions of rows, so they are formatted natively."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from atlas_cli import _native
from atlas_cli.core.timing.analysis.pins import PinValues
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.analysis.slacks import DesignSlacks
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.sweep.endpoints import MergedEndpoints

_ROWS_AT_ONCE = 1 << 14
_ENDPOINT_HEADER = b"pin,setup_slack,hold_slack,setup_check,hold_check\n"
_PIN_HEADER = (
    b"pin,arrival_min_rise,arrival_min_fall,arrival_max_rise,arrival_max_fall,"
    b"slew_min_rise,slew_min_fall,slew_max_rise,slew_max_fall,ideal_clock\n"
)
_PIN_SLACK_HEADER = (
    b"pin,slack_max_rise,slack_max_fall,slack_min_rise,slack_min_fall,"
    b"required_max_rise,required_max_fall,required_min_rise,required_min_fall\n"
)

# Pieces of a file, each with the fraction of the whole that is done once it is written.
Pieces = Iterator[tuple[bytes, float]]


def endpoint_table(signoff: Signoff, slacks: DesignSlacks) -> Pieces:
    yield _ENDPOINT_HEADER, 0.0
    names, checks = signoff.names.take(slacks.pins), Names.of(["", *(kind.label for kind in CheckKind)])
    for rows, done in _portions(len(names)):
        numbers = np.column_stack([slacks.setup.slack[rows], slacks.hold.slack[rows]])
        kinds = np.column_stack([slacks.setup.kind[rows], slacks.hold.kind[rows]]).astype(np.int32)
        yield _formatted(names, rows, numbers, kinds - NONE, checks), done


def sweep_table(
    merged: MergedEndpoints, corners: Sequence[str], critical: NDArray[np.int64] | None
) -> Pieces:
    """With `critical`, [setup or hold, endpoint], also the number of samples in which each was the worst."""
    extra = b"" if critical is None else b",setup_worst_samples,hold_worst_samples"
    yield _ENDPOINT_HEADER.rstrip() + b",setup_corner,hold_corner" + extra + b"\n", 0.0
    sides, checks = (merged.setup, merged.hold), ["", *(kind.label for kind in CheckKind)]
    columns = [side.kind - NONE for side in sides] + [side.corner - NONE + len(checks) for side in sides]
    words = [*checks, "", *corners]
    if critical is not None:
        counts, places = np.unique(critical, return_inverse=True)
        columns += [*places.reshape(critical.shape) + len(words)]
        words += map(str, counts.tolist())
    vocabulary = Names.of(words)
    for rows, done in _portions(len(merged.names)):
        numbers = np.column_stack([side.slack[rows] for side in sides])
        chosen = np.column_stack([column[rows] for column in columns]).astype(np.int32)
        yield _formatted(merged.names, rows, numbers, chosen, vocabulary), done


def pin_table(pins: PinValues) -> Pieces:
    yield _PIN_HEADER, 0.0
    flags = Names.of("01")
    for rows, done in _portions(len(pins.names)):
        source = pins.row[rows]
        numbers = np.stack([pins.arrival[source], pins.slew[source]], axis=1).swapaxes(2, 3)
        yield _formatted(pins.names, rows, numbers, pins.ideal_clock[source].astype(np.int32), flags), done


def pin_slack_table(names: PinNames, slack: Reals, required: Reals) -> Pieces:
    """A row for each pin that has a slack. Both arrays are [pins, rise/fall, min/max]."""
    yield _PIN_SLACK_HEADER, 0.0
    timed, no_words = np.flatnonzero(np.isfinite(slack).any(axis=(1, 2))), Names.of([])
    for rows, done in _portions(len(timed)):
        pins = timed[rows]
        numbers = np.stack([slack[pins], required[pins]], axis=1).swapaxes(2, 3)[:, :, ::-1]
        yield (
            _formatted(names.take(pins), slice(0, len(pins)), numbers, np.empty(0, np.int32), no_words),
            done,
        )


def _portions(count: int) -> Iterator[tuple[slice, float]]:
    for first in range(0, count, _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, count)
        yield slice(first, last), last / count


def _formatted(names: Names, rows: slice, numbers: Reals, words: Ints, vocabulary: Names) -> bytes:
    start = names.start[rows.start : rows.stop + 1]
    return _native.format_csv(
        names.blob, start, numbers.ravel(), words.ravel(), vocabulary.blob, vocabulary.start
    )
