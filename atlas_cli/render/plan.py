"""The report of `atlas plan`."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.planner import Plan
from atlas_cli.render.report import Report

if TYPE_CHECKING:
    from rich.console import RenderableType


def plan_report(plan: Plan, by_role: bool, error: AtlasError | None = None) -> Report:
    def fields() -> dict[str, object]:
        return {key: value for key, value in asdict(plan).items() if key != "warnings"}

    def text() -> Iterable["RenderableType"]:
        from atlas_cli.render.plan_text import plan_text

        return plan_text(plan, by_role)

    return Report(fields, text, plan.warnings, error)
