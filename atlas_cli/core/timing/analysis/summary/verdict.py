"""What `--check` and `--strict` fail on, and what a run warns of."""

from collections.abc import Iterator

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.analysis import codes
from atlas_cli.core.timing.analysis.summary.record import Outcome


def violations(outcome: Outcome) -> list[str]:
    """One phrase for each analysis or rule that fails."""
    phrases = [
        f"{name} at {side.violations:,} of {side.endpoints:,} endpoints (worst {side.worst_slack_ns:.4g} ns)"
        for name, side in (("setup", outcome.setup), ("hold", outcome.hold))
        if side and side.violations
    ]
    return phrases + [
        f"{rule.name.replace('_', ' ')} at {rule.violations:,} of {rule.pins:,} pins"
        for rule in outcome.rules
        if rule.violations
    ]


def verdict(outcome: Outcome, *, strict: bool) -> AtlasError | None:
    gaps = _gaps(outcome) if strict else []
    untimed = f"not all is timed: {'; '.join(gaps)}"
    if broken := violations(outcome):
        message = f"{outcome.design} fails {', '.join(broken)}" + (f"; and {untimed}" if gaps else "")
        return AtlasError(codes.VIOLATED, message, _advice(outcome))
    if gaps:
        hint = "constrain the endpoints, give the missing libraries with --liberty, or correct the patterns"
        return AtlasError(codes.INCOMPLETE, f"in {outcome.design} {untimed}", hint)
    return None


def notices(outcome: Outcome, *, wants_paths: bool) -> Iterator[Notice]:
    if outcome.setup and outcome.hold and not outcome.setup.endpoints + outcome.hold.endpoints:
        message = f"no endpoint of {outcome.design} has a slack, so no path is checked"
        yield codes.NOTHING_TIMED.notice(
            message, "import it with --sdc and a clock that reaches its registers"
        )
    elif wants_paths and not outcome.paths:
        hint = "a path starts at an input or a register's clock pin, and ends at an output or a checked pin"
        yield codes.NO_PATHS.notice("no timed path is of the kind asked for", hint)


def _advice(outcome: Outcome) -> str:
    if outcome.setup and outcome.setup.violations:
        return "--paths 1 shows the worst path"
    if outcome.hold and outcome.hold.violations:
        return "--paths 1 --hold shows the worst path"
    return "--worst N lists more of the pins that break a rule"


def _gaps(outcome: Outcome) -> list[str]:
    return [
        f"{name.replace('_', ' ')}: {listed.count:,}"
        for name in ("unconstrained_endpoints", "connected_black_boxes", "empty_patterns")
        if outcome.untimed and (listed := getattr(outcome.untimed, name)).count
    ]
