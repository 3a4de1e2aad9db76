"""The public Python names of Atlas. They keep working in every later release; all others are internal."""

from atlas_cli.core.errors import AtlasError, Kind, Notice
from atlas_cli.core.plan.planner import Plan
from atlas_cli.core.summary.record import TimingRun
from atlas_cli.workflows.doctor.public import DoctorResult, run_doctor
from atlas_cli.workflows.plan import plan_model
from atlas_cli.workflows.timing_run import run_timing

__all__ = [
    "AtlasError",
    "DoctorResult",
    "Kind",
    "Notice",
    "Plan",
    "TimingRun",
    "plan_model",
    "run_doctor",
    "run_timing",
]
