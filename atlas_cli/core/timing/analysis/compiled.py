"""A design as lowering leaves it, which is also what a problem file holds."""

from collections.abc import Mapping
from typing import NoReturn

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis import codes
from atlas_cli.core.timing.analysis.details import Details, detail_arrays, read_details
from atlas_cli.core.timing.analysis.gaps import Gaps, gap_arrays, read_gaps
from atlas_cli.core.timing.analysis.provenance import Provenance, provenance_arrays, read_provenance
from atlas_cli.core.timing.analysis.rules.arrays import read_rules, rule_arrays
from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.analysis.signoff.arrays import read_signoff, signoff_arrays
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.record import Problem


@frozen(eq=False)
class CompiledDesign:
    """The backends run `problem`. The other fields turn its values into slacks, paths and reports.

    A problem that did not come from the importer has none of them.
    """

    problem: Problem
    signoff: Signoff | None = None
    rules: Rules | None = None
    provenance: Provenance | None = None  # also None in a file from a release that did not record it
    gaps: Gaps | None = None  # likewise
    details: Details | None = None  # likewise

    @classmethod
    def from_arrays(cls, problem: Problem, arrays: Mapping[str, Array], file: str) -> "CompiledDesign":
        """`arrays` are all those of a problem file, and `file` names it in messages."""
        signoff = read_signoff(arrays, problem, file)
        if signoff is None:
            return cls(problem)
        return cls(
            problem,
            signoff,
            read_rules(arrays, problem, signoff, file),
            read_provenance(arrays, file),
            read_gaps(arrays, file),
            read_details(arrays, problem, signoff, file),
        )

    def required_details(self, purpose: str) -> Details:
        return self.details or self.refuse_as_too_old(purpose)

    def refuse_as_too_old(self, purpose: str) -> NoReturn:
        message = f"the problem file is from a release that did not record what is needed for {purpose}"
        raise AtlasError(codes.FILE_TOO_OLD, message, "import the design again")

    def design_arrays(self) -> dict[str, Array]:
        """What a problem file holds beside the problem's own arrays."""
        return (
            (signoff_arrays(self.signoff) if self.signoff else {})
            | (rule_arrays(self.rules) if self.rules else {})
            | (provenance_arrays(self.provenance) if self.provenance else {})
            | (gap_arrays(self.gaps) if self.gaps else {})
            | (detail_arrays(self.details) if self.details else {})
        )
