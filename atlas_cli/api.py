"""The public Python names of Atlas. They keep working in every later release; all others are internal."""

from atlas_cli.core.errors import AtlasError, Kind, Notice
from atlas_cli.core.plan.planner import Plan
from atlas_cli.workflows.plan import plan_model

__all__ = [
    "AtlasError",
    "Kind",
    "Notice",
    "Plan",
    "plan_model",
]
