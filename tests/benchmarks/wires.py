"""How far each wire model's slacks lie from those of OpenSTA 3.1's default delay calculator."""

import argparse
import tempfile
from pathlib import Path

from tests.conftest import SHARED
from tests.support.routed_cases import CASES, CHECKS, error_at, our_slacks, slew_errors, stored_slacks


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"{'slack error in ps':<26}{'lumped p95':>12}{'rc p95':>10}{'rc worst':>10}{'slews in 1%':>14}")
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            folder = SHARED / "timing" / case
            stored = stored_slacks(folder, "spef")
            lumped, rc = (our_slacks(folder, ["--wires", model], Path(scratch)) for model in ("lumped", "rc"))
            slews = slew_errors(folder, Path(scratch))
            share = "" if slews is None else f"{(abs(slews) <= 0.01).mean():14.1%}"
            for check in CHECKS:
                plain, usual, worst = (
                    1e3 * error_at(*each, stored, check) for each in ((95, lumped), (95, rc), (100, rc))
                )
                figures = f"{plain:12.2f}{usual:10.2f}{worst:10.2f}{share}"
                print(f"{case:<20}{check.removesuffix('_slack'):<6}{figures}")


if __name__ == "__main__":
    main()
