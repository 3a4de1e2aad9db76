"""Whatever a library or a netlist says, once it has been read it can be timed, or is refused with a code."""

import random

import numpy as np

from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.signoff.arrays import read_signoff, signoff_arrays
from atlas_cli.core.timing.analysis.slacks import find_slacks
from atlas_cli.core.timing.design.constraints import Clock, Constraints, Derates, Generation
from atlas_cli.core.timing.lowering.lower import lower
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.compiling import propagate_on_cpu
from tests.support.circuits import PINS, verilog
from tests.support.mutation import outcomes
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY

ROUNDS = 100
NETS = ["clk", "clk", "in", "pad", "out", "a", "b", "c", "d", "e"]
# Words that leave a library well formed, and its cells absurd.
SWAPS = [
    ["input;", "output;", "inout;", "internal;"],
    ['related_pin : "A"', 'related_pin : "Y"', 'related_pin : "B"'],
    ['related_pin : "CK"', 'related_pin : "D"', 'related_pin : "G"', 'related_pin : "Q"'],
    ["combinational", "rising_edge", "falling_edge", "setup_falling", "hold_rising", "three_state_enable"],
    ["positive_unate", "negative_unate", "non_unate"],
    ["ff (", "latch ("],
    ['"IQ"', '"IQN"', '"D"', '"1"', '"!IQ"'],
    ['data_in : "D";', 'enable : "G";', ""],
    ["cell_rise", "rise_transition", "rise_constraint", "other"],
]


def absurd_library(chance):
    text = LIBERTY
    for words in chance.choices(SWAPS, k=chance.randrange(12)):
        old, new = chance.sample(words, 2)
        at = text.find(old or words[0], chance.randrange(len(text)))
        text = text if at < 0 or not old else text[:at] + new + text[at + len(old) :]
    return text


def tangle(chance):
    """Loops, shared nets and all."""
    cells = chance.choices([*PINS, "LATCH", "LATCHN", "DFF"], k=chance.randint(3, 12))
    lines = [
        " ".join([cell, f"u{n}", *chance.choices(NETS, k=len(PINS[cell]))]) for n, cell in enumerate(cells)
    ]
    return verilog(";".join(["BUF first root clk", *lines]))


def time_it(seed):
    chance = random.Random(seed)
    design = design_from(absurd_library(chance), tangle(chance))
    root, anywhere = np.int32([design.find_pin("root")]), np.int32([chance.randrange(design.pin_count)])
    clocks = (
        Clock("c", "fuzz", root, 10, (0, 5), propagated=chance.random() < 0.7),
        Clock(
            "g",
            "fuzz",
            anywhere,
            np.nan,
            (np.nan,) * 2,
            Generation(int(root[0]), 0, 2),
            chance.random() < 0.7,
        ),
    )
    constraints = Constraints(clocks=clocks, derates=Derates(cell_delay=np.tile([0.9, 1.1], (2, 2, 1))))
    lowered = lower(design, constraints, propagate=propagate_on_cpu)
    problem = lowered.problem
    signoff = read_signoff(signoff_arrays(lowered.signoff), problem, "fuzz")
    with open_backend(threads=1).open(problem) as session:
        session.propagate()
        slacks = find_slacks(signoff, problem, session).setup.slack
        paths = Inspection(CompiledDesign(problem, signoff), session).paths(PathQuery(99))
    assert [path.slack for path in paths] == sorted(slacks[~np.isnan(slacks)]), seed


def test_absurd_cells_in_tangled_netlists():
    found = outcomes(time_it, range(ROUNDS))
    assert "ok" in found
    assert {code for code in found if code.startswith(("A05", "A0099"))} == set()
