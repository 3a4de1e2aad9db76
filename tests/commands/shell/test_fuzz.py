"""Every command with words that make little sense: each call ends in a result or in a coded error."""

import random

import pytest

from atlas_cli.commands.shell import methods, path_objects
from atlas_cli.commands.shell.start import TABLES
from atlas_cli.core.timing.sdc import evaluator
from tests.support.shell import CONSTRAINTS, TREE, timed

pytestmark = pytest.mark.usefixtures("tcl")

# The first ends the session, and the others would hide the output or run it.
LEFT_OUT = ("exit", "include", "read_sdc", "log_begin", "redirect_", "suppress_msg")
PLAIN = r"""
0 1 -1 3 0.5 1e30 -1e30 1e999 nan 99999999999999999999 x {} \173 * ? ** \n é min max min_max json end
summary short full_clock_expanded clk in out a b s c0 k0 n q a/CK a/Q b/D s/A s/Y s/* BUF INV DFF round
round/BUF default top round.lib top.v nowhere/file pin@9 pin@9999 port@0 portpin@0 cell@1 cell@99 net@2
hpin@0 hcell@0 clock@0 clock@7 libcell@0 libpin@5 scene@0 scene@3 pathend@0 pathend@99 path@0 pathpoint@1
pathpoint@9 [all_clocks] [all_inputs] [all_outputs] [all_registers] [find_timing_paths] [current_design]
slack slack_max slew_min_rise period full_name area direction points startpoint endpoint_clock sources time
"""
WORDS = [*PLAIN.split(), "{a b}", "{slew cap net hier}", r"a\0b", r"\ud800", "[get_pins *]"]
USAGES = {name: command.syntax.usage for name, command in evaluator.COMMANDS.items()}
USAGES |= {name: command.syntax.usage for table in TABLES for name, command in table.items()}
NAMES = [name for name in USAGES if not name.startswith(LEFT_OUT)]
METHODS = sorted({name for known in (methods.METHODS | path_objects.METHODS).values() for name in known})


def random_call(rng):
    if rng.random() < 0.15:
        handle = rng.choice([word for word in WORDS if "@" in word])
        return rng.choice([f"{handle} {rng.choice(METHODS)}", f"get_property {handle} {rng.choice(WORDS)}"])
    name = rng.choice(NAMES if rng.random() < 0.7 else [each for each in NAMES if each.startswith("report_")])
    words, options = [f"sta::{name}"], [word for word in USAGES[name].split() if word.startswith("-")]
    for option in rng.sample(options, min(len(options), rng.randrange(3))):
        words += [option.partition("=")[0], *[rng.choice(WORDS)] * ("=" in option)]
    count = len(USAGES[name].split()) - len(options) - (rng.random() < 0.2)
    return " ".join([*words, *rng.choices(WORDS, k=max(count, 0))])


@pytest.mark.parametrize("seed", range(4))
def test_no_call_ends_in_an_internal_error(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(4):
        calls = [random_call(rng) for _ in range(150)]
        script = "".join(f'if {{[catch {{{call}\n}} why]}} {{puts "failed: $why"}}\n' for call in calls)
        text = timed(tmp_path, f"{script}puts survived", TREE, f"{CONSTRAINTS}find_timing_paths\n")
        failures = [line for line in text.splitlines() if line.startswith("failed: ")]
        assert "survived\n" in text and 0 < len(failures) < len(calls)
        assert [line for line in failures if not line.startswith("failed: Error")] == []
