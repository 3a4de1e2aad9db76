"""Mutated commands end in a record or a coded error. Run this file itself for a longer search."""

import random
import re
import sys

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sdc.evaluator import COMMANDS, Evaluator
from tests.support.constraints import CLOCKS, design, read

SEEDS = """\
create_clock -name a -period 10 -waveform {0 5} clk
create_clock -name b -period 4 -add {clk2 u1/ck}
create_generated_clock -name g -source clk -edges {1 3 5} -edge_shift {0 1 0} u1/q
create_generated_clock -name h -source a -master_clock g -multiply_by 2 -duty_cycle 30 mid
set_clock_groups -asynchronous -name x -group a -group {b g}
set_clock_latency -source -clock a 1 {clk b}
set_clock_uncertainty -rise_from a -to b 1
set_sense -stop_propagation -clocks a flip/Y
set_input_delay -add_delay -clock a 1 in*
unset_output_delay -clock b out
set_driving_cell -lib_cell BUF -library round -pin Y -from_pin A in
set_load -subtract_pin_load 1 {mid pad}
set_max_delay 1 -from {a in keep} -through u2 -fall_through mid -to out -reset_path
set_multicycle_path 2 -from in[0] -to {out b}
reset_path -from in[0]
set_disable_timing -from A {last round/INV}
set_timing_derate -late 1.1 {top last round/BUF}
set_units -time ps -resistance ohm
get_pins -hier *D -filter {direction == in && !(name =~ x*)}
get_cells -of_objects {mid rst u1/q}
get_property {a g h} period
all_registers -fall_clock a -data_pins
remove_from_collection {a rst last} rst
delete_clock b""".splitlines()
ODD = [
    "",
    "*",
    "*/*",
    "{",
    "\\",
    "-",
    "-1",
    "0",
    "1e400",
    "é",
    "top",
    "u1",
    "u1/q",
    "pad",
    "round/*/*",
    "name",
]
ODD += [f"{kind}@{n}" for kind in ("clock", "pin", "hcell", "net", "libpin", "design") for n in (0, 1, 20)]


def words_of(line):
    return [word.strip("{}") for word in re.findall(r"\{[^}]*\}|\S+", line)]


def mutate_commands(seed):
    """Many scripts cost little here, since no Tcl runs."""
    chance = random.Random(seed)
    pool = ODD + [word for line in SEEDS for word in words_of(line)[1:]]
    evaluator = Evaluator(
        design(), lambda expression, ignore_case, names: list(range(len(names))), lambda: None
    )
    outcomes = set()
    for line in SEEDS + chance.sample(SEEDS, 10):
        name, *words = words_of(line)
        if chance.random() < 0.3:
            name = chance.choice(sorted(COMMANDS))
            usage = COMMANDS[name].syntax.usage.split()
            chosen = (word for word in usage if chance.random() < (0.2 if word[0] == "-" else 0.9))
            words = [part or chance.choice(pool) for word in chosen for part in parts_of(word)]
        elif chance.random() < 0.5:
            words[chance.randrange(len(words))] = chance.choice(pool)
        try:
            outcomes.add(type(evaluator.run("f:1", name, words)))
        except AtlasError as error:
            outcomes.add(error.code)
    try:
        evaluator.finish()
    except AtlasError as error:
        outcomes.add(error.code)
    return outcomes


def parts_of(usage_word):
    option, takes_value, _ = usage_word.partition("=")
    return [""] if option[0] != "-" else [option, ""] if takes_value else [option]


def mutate_text(seed):
    chance = random.Random(seed)
    text = bytearray("\n".join([CLOCKS, *chance.sample(SEEDS[4:], 6)]).encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text))
        text[at : at + chance.randint(0, 3)] = bytes([chance.choice(b'[]{}"$\\;#\n\r\0\x1a\xff( *')])
    try:
        read(bytes(text))
    except AtlasError as error:
        assert "c.sdc" in error.message
        return error.code
    return None


def test_mutated_commands_give_a_result_or_a_coded_error():
    assert set().union(*map(mutate_commands, range(100))) == {str, "A0403", "A0404"}


@pytest.mark.usefixtures("tcl")
def test_mutated_text_gives_a_result_or_a_coded_error():
    assert set(map(mutate_text, range(20))) <= {None, "A0402", "A0403", "A0404"}


if __name__ == "__main__":
    for long_seed in range(int(sys.argv[1])):
        mutate_commands(long_seed)
        if long_seed % 10 == 0:
            mutate_text(long_seed)
