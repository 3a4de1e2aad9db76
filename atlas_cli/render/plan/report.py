"""The report of `atlas plan`."""

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.answer import Plan
from atlas_cli.render.plan.text import plan_text
from atlas_cli.render.report import Report, fields_of


def plan_report(plan: Plan, by_role: bool, error: AtlasError | None = None) -> Report:
    return Report(lambda: fields_of(plan), lambda: plan_text(plan, by_role), plan.warnings, error)
