"""What the exports need of a timer."""

from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.workflows.timing.timer import Timer


def timed_by(timer: Timer) -> Timed:
    """The timer must have kept its compilation, which a problem file does not hold."""
    made = timer.compilation
    return Timed(made.source.design, made.source.constraints, made.lowered, timer.inspection.view())
