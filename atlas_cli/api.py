"""The public Python names of Atlas. They keep working in every later release; all others are internal."""

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.session import Session
from atlas_cli.core.errors import AtlasError, Kind, Notice
from atlas_cli.core.plan.answer import Plan
from atlas_cli.core.timing.analysis.arcs import ArcArrays
from atlas_cli.core.timing.analysis.paths.record import PathArrays, TimingPath
from atlas_cli.core.timing.analysis.pin_arrays import PinArrays
from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming
from atlas_cli.core.timing.analysis.summary.explanation import Explanation
from atlas_cli.core.timing.analysis.summary.record import GroupSummary, TimingRun
from atlas_cli.core.timing.edits.datasheet import LibraryCell
from atlas_cli.core.timing.edits.logic_graph import LogicGraph
from atlas_cli.core.timing.exports.power.record import DesignPower, Power
from atlas_cli.core.timing.problem.builder import BuiltProblem, Table, build_problem
from atlas_cli.core.timing.problem.record import Feedback, Graph, LutBank, Problem, State, TagMaps, Wires
from atlas_cli.core.timing.problem.values import Propagation, Values
from atlas_cli.workflows.doctor.public import DoctorResult, run_doctor
from atlas_cli.workflows.plan.run import plan_model
from atlas_cli.workflows.timing.backends import open_backend, propagate_levels
from atlas_cli.workflows.timing.edits.corner import Update
from atlas_cli.workflows.timing.problems import read_problem, write_problem
from atlas_cli.workflows.timing.public.design import TimedDesign, load_corners, load_design, open_problem
from atlas_cli.workflows.timing.public.editing import Trial
from atlas_cli.workflows.timing.public.slacks import Violation
from atlas_cli.workflows.timing.run import run_timing

__all__ = [
    "ArcArrays",
    "AtlasError",
    "Backend",
    "BuiltProblem",
    "ClockTiming",
    "DesignPower",
    "DoctorResult",
    "Explanation",
    "Feedback",
    "Graph",
    "GroupSummary",
    "Kind",
    "LibraryCell",
    "LogicGraph",
    "LutBank",
    "Notice",
    "PathArrays",
    "PinArrays",
    "Plan",
    "Power",
    "Problem",
    "Propagation",
    "Session",
    "State",
    "Table",
    "TagMaps",
    "TimedDesign",
    "TimingPath",
    "TimingRun",
    "Trial",
    "Update",
    "Values",
    "Violation",
    "Wires",
    "build_problem",
    "load_corners",
    "load_design",
    "open_backend",
    "open_problem",
    "plan_model",
    "propagate_levels",
    "read_problem",
    "run_doctor",
    "run_timing",
    "write_problem",
]
