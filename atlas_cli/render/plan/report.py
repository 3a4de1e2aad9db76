"""The report of `atlas plan`."""

from dataclasses import asdict

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.answer import Plan
from atlas_cli.render.plan.text import plan_text
from atlas_cli.render.report import Report


def plan_report(plan: Plan, by_role: bool, error: AtlasError | None = None) -> Report:
    def fields() -> dict[str, object]:
        return {key: value for key, value in asdict(plan).items() if key != "warnings"}

    return Report(fields, lambda: plan_text(plan, by_role), plan.warnings, error)
