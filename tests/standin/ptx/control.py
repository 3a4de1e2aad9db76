"""Branches, calls, barriers and warp-wide instructions.

A thread that must wait notes a label and returns to the driver, which later resumes it there. All that it
needs is in `r`, so a called function is simply more code in the kernel's C++ function.
"""

from tests.standin.ptx.rules import rule
from tests.standin.ptx.syntax import UnsupportedError, split_list

_VOTES = {"ballot": "ballot(t)", "any": "ballot(t) != 0", "all": "ballot(t) == t->members"}
_VOTES["uni"] = f"ballot(t) == 0 || {_VOTES['all']}"
_BARRIER_COUNTS = {
    "popc": "t->true_count",
    "or": "t->true_count != 0",
    "and": "t->true_count == t->thread_count",
}
_REDUCTIONS = {"add": "a + b", "min": "a < b ? a : b", "max": "a > b ? a : b"}
_REDUCTIONS |= {"and": "a & b", "or": "a | b", "xor": "a ^ b"}


def _wait(frame, instruction, why, mask="0", value="0"):
    label = frame.new_label()
    return f'WAIT({why}, {mask}, {value}, "{instruction.text}", {label});'


@rule(r"bra(?:\.uni)?")
def _branch(frame, instruction):
    (name,) = instruction.operands
    watch = f'COUNT_JUMP("{instruction.text}");' if name in frame.passed_labels else ""
    return f"{watch}goto {frame.label(name)};"


@rule(r"brx\.idx(?:\.uni)?")
def _indexed_branch(frame, instruction):
    index, table = instruction.operands
    cases = "".join(
        f"case {i}: goto {frame.label(name)};" for i, name in enumerate(frame.branch_tables[table])
    )
    return f'switch ({frame.read(index, "u32")}) {{{cases}}} t->fail("bad branch", "{instruction.text}");'


@rule(r"call(?:\.uni)?")
def _call(frame, instruction):
    operands = instruction.operands
    results, name, *arguments = operands if operands[0].startswith("(") else ["()", *operands]
    callee = frame.functions.get(name)
    if callee is None:
        raise UnsupportedError(f"a call of {name}, which the module does not define")
    if callee not in frame.called:
        frame.called.append(callee)

    def copies(targets, sources):
        return "".join(
            f"copy_variable(t, {frame.address_of(target)}, {frame.address_of(source)}, {source.size});"
            for target, source in zip(targets, sources, strict=True)
        )

    back, way_back = frame.new_label(), frame.slot(callee.name)
    return (
        f'if ({way_back}) t->fail("unsupported: recursion", "{instruction.text}");'
        + copies(callee.parameters, map(frame.find, split_list("".join(arguments))))
        + f"{way_back} = (u64)&&{back}; goto {frame.label('', callee)}; {back}: {way_back} = 0;"
        + copies(map(frame.find, split_list(results)), callee.results)
    )


@rule(r"(ret|exit)(?:\.uni)?")
def _return(frame, instruction, kind):
    if kind == "exit" or frame.function.is_kernel:
        return "t->wait = Wait::exited; return;"
    return f"goto *(void*){frame.slot(frame.function.name)};"


@rule("trap")
def _trap(frame, instruction):
    return 't->fail("trap", "trap");'


@rule(r"(?:bar|barrier)\.sync(?:\.aligned)?")
def _barrier(frame, instruction):
    if instruction.operands != ["0"]:
        raise UnsupportedError(f"the named barrier `{instruction.text}`")
    return _wait(frame, instruction, "barrier")


@rule(r"(?:bar|barrier)\.red\.(popc|and|or)(?:\.aligned)?\.(u32|pred)")
def _counting_barrier(frame, instruction, operation, type_):
    target, *barrier, predicate = instruction.operands
    if barrier != ["0"]:
        raise UnsupportedError(f"the named barrier `{instruction.text}`")
    wait = _wait(frame, instruction, "barrier", value=frame.read(predicate, "pred"))
    return wait + frame.write(target, type_, _BARRIER_COUNTS[operation])


@rule(r"bar\.warp\.sync")
def _warp_barrier(frame, instruction):
    return _wait(frame, instruction, "warp_barrier", frame.read(instruction.operands[0], "u32"))


@rule(r"activemask\.b32")
def _active_mask(frame, instruction):
    return _wait(frame, instruction, "active_mask") + frame.write(
        instruction.operands[0], "b32", "t->members"
    )


def _exchange(frame, instruction, why, source_type):
    """Wait until the lanes of the mask, the last operand, have each brought their first source."""
    _, source, *_, mask = instruction.operands
    return _wait(frame, instruction, why, frame.read(mask, "u32"), frame.read(source, source_type))


@rule(r"vote\.sync\.(ballot|any|all|uni)\.(b32|pred)")
def _vote(frame, instruction, kind, type_):
    return _exchange(frame, instruction, "vote", "pred") + frame.write(
        instruction.operands[0], type_, _VOTES[kind]
    )


@rule(r"match\.any\.sync\.(b32|b64)")
def _match(frame, instruction, type_):
    return _exchange(frame, instruction, "match", type_) + frame.write(
        instruction.operands[0], "b32", "matching(t)"
    )


@rule(rf"redux\.sync\.({'|'.join(_REDUCTIONS)})\.(s32|u32|b32)")
def _reduce(frame, instruction, operation, type_):
    combine = "[]({0} a, {0} b) -> {0} {{ return {1}; }}".format(
        type_.replace("b", "u"), _REDUCTIONS[operation]
    )
    result = frame.write(instruction.operands[0], type_, f"reduced(t, {combine})")
    return _exchange(frame, instruction, "reduce", type_) + result


@rule(r"shfl\.sync\.(up|down|bfly|idx)\.b32")
def _shuffle(frame, instruction, mode):
    targets, _, lane, bounds, _ = instruction.operands
    target, _, in_range = targets.partition("|")
    source = f"source_lane(t, Shuffle::{mode}, {frame.read(lane, 'u32')}, {frame.read(bounds, 'u32')})"
    return (
        _exchange(frame, instruction, "shuffle", "b32")
        + f"int lane = {source};"
        + frame.write(target, "b32", "lane_value(t, lane < 0 ? t->laneid : lane)")
        + frame.write(in_range or "_", "pred", "lane >= 0")
    )
