"""What `--explain` says of a pin. The field names are keys of `timing run --json`."""

from enum import StrEnum

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.record import TimingPath


class CauseKind(StrEnum):
    FALSE_PATH = "false path"
    CLOCK_GROUPS = "clock groups"
    NO_CLOCK = "no clock"
    CONSTANT = "constant"
    DISABLED = "disabled"
    CUT_LOOP = "cut loop"
    BLACK_BOX = "black box"
    NO_INPUT_DELAY = "no input delay"
    NO_OUTPUT_DELAY = "no output delay"
    NO_CHECK = "no check"
    PATH_DELAY = "path delay"
    UNDRIVEN = "undriven"
    UNUSED = "unused"
    CLOCK_NETWORK = "clock network"
    LATCH = "latch"
    INEXACT = "inexact"
    UNKNOWN = "unknown"


@frozen
class Cause:
    kind: CauseKind
    text: str
    pin: str | None = None  # where it lies
    place: str | None = None  # the "file:line" of the command behind it


@frozen
class PinSlack:
    """Setup or hold, on the edge that has the worse slack."""

    slack_ns: float
    edge: str
    arrival_ns: float
    required_ns: float


@frozen
class Explanation:
    """`causes` say why a slack is missing, or why it is not that of `path`."""

    pin: str
    cell: str | None  # None for a port
    net: str | None
    setup: PinSlack | None
    hold: PinSlack | None
    causes: tuple[Cause, ...]
    path: TimingPath | None  # the worst through the pin
