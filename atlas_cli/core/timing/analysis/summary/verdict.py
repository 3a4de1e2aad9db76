"""The gate: what `--check` and `--strict` fail on, what a waiver excuses, and what a run warns of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis import codes
from atlas_cli.core.timing.analysis.rules.record import RULE_UNITS
from atlas_cli.core.timing.analysis.summary.record import Outcome, Waiver

# The rows of `Untimed` that fail `--strict`, each with its fix.
_FIXES = {
    "unconstrained_endpoints": "constrain the endpoints",
    "connected_black_boxes": "give the missing libraries with --liberty",
    "empty_patterns": "correct the patterns",
    "undriven_inputs": "look for a misspelt net at the undriven inputs",
    "nets_without_parasitics": "extract the parasitics of every net",
    "pins_without_parasitics": "extract the parasitics from this netlist",
    "arcs_without_delay": "add the missing arcs or tables to the library",
    "unconverged_latches": "check the clocks of those latches",
    "unapplied_checks": "check what the warnings A0611 and A0622 name with another tool",
}
WAIVABLE = (*RULE_UNITS, *_FIXES)


@frozen
class Gate:
    """What the user asked to fail on."""

    check: bool = False
    strict: bool = False
    waived: tuple[str, ...] = ()

    @classmethod
    def of(cls, check: bool, strict: bool, waive: str | Sequence[str]) -> "Gate":
        """A waiver may be spelt as the text report prints it, and several may be joined by commas."""
        words = ",".join([waive] if isinstance(waive, str) else waive).split(",") if waive else []
        names = tuple(dict.fromkeys(re.sub(r"[-\s]+", "_", word.strip().lower()) for word in words))
        for name in names:
            if name not in WAIVABLE:
                message = f"--waive: {name!r} is not a design rule or a finding that can fail a run"
                raise AtlasError(USAGE, message, f"choose from {', '.join(WAIVABLE)}")
        return cls(check or strict, strict, names)

    def with_waivers(self, outcome: Outcome) -> Outcome:
        counts = {rule.name: rule.violations for rule in outcome.rules} | _findings(outcome)
        return replace(outcome, waived=tuple(Waiver(name, counts.get(name, 0)) for name in self.waived))

    def verdict(self, outcome: Outcome, name: str | None = None) -> AtlasError | None:
        """Why `outcome`, which has its waivers, does not pass. `name` is what the message calls it."""
        if not self.check:
            return None
        name, gaps = name or outcome.design, _unwaived_findings(outcome) if self.strict else {}
        untimed = "not all is timed: " + "; ".join(f"{_words(gap)}: {count:,}" for gap, count in gaps.items())
        if broken := violations(outcome):
            message = f"{name} fails {', '.join(broken)}" + (f"; and {untimed}" if gaps else "")
            return AtlasError(codes.VIOLATED, message, _advice(outcome))
        if gaps:
            hint = f"{', '.join(_FIXES[gap] for gap in gaps)}; or accept it with --waive {','.join(gaps)}"
            return AtlasError(codes.INCOMPLETE, f"in {name} {untimed}", hint)
        if not is_timed(outcome):
            return AtlasError(codes.NOTHING_CHECKED, f"no endpoint of {name} has a slack", _ADD_A_CLOCK)
        return None

    def notices(self, outcome: Outcome, name: str | None = None) -> Iterator[Notice]:
        name = name or outcome.design
        if outcome.untimed is None:
            return
        if not is_timed(outcome):
            message = f"no endpoint of {name} has a slack, so no path is checked"
            yield codes.NOTHING_TIMED.notice(message, _ADD_A_CLOCK)
        if self.strict and outcome.untimed.undriven_inputs is None:
            unknown = ", ".join(_words(kind) for kind, row in vars(outcome.untimed).items() if row is None)
            message = f"the problem file of {name} is from a release that did not record {unknown}"
            yield codes.GAPS_UNKNOWN.notice(message, "import the design again")


_ADD_A_CLOCK = "give constraints with --sdc, with a clock that reaches the registers"


def is_timed(outcome: Outcome) -> bool:
    return any(side and side.endpoints for side in (outcome.setup, outcome.hold))


def violations(outcome: Outcome) -> list[str]:
    """One phrase for setup, for hold and for each design rule, if it fails and is not waived."""
    phrases = [
        f"{name} at {side.violations:,} of {side.endpoints:,} endpoints (worst {side.worst_slack_ns:.4g} ns)"
        for name, side in (("setup", outcome.setup), ("hold", outcome.hold))
        if side and side.violations
    ]
    return phrases + [
        f"{_words(rule.name)} at {rule.violations:,} of {rule.pins:,} pins"
        for rule in outcome.rules
        if rule.violations and not is_waived(outcome, rule.name)
    ]


def is_waived(outcome: Outcome, name: str) -> bool:
    return any(waiver.name == name for waiver in outcome.waived)


def _findings(outcome: Outcome) -> dict[str, int]:
    rows = vars(outcome.untimed) if outcome.untimed else {}
    return {name: row.count for name, row in rows.items() if name in _FIXES and row and row.count}


def _unwaived_findings(outcome: Outcome) -> dict[str, int]:
    return {name: count for name, count in _findings(outcome).items() if not is_waived(outcome, name)}


def _advice(outcome: Outcome) -> str:
    if outcome.setup and outcome.setup.violations:
        return "--paths 1 shows the worst path"
    if outcome.hold and outcome.hold.violations:
        return "--paths 1 --hold shows the worst path"
    return "--worst N lists more of the pins that break a rule, and --waive RULE accepts them"


def _words(name: str) -> str:
    return name.replace("_", " ")
