"""Seeded random edits through the public API, and a fresh import of the files that they are written to."""

import random
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.workflows.timing.file_lists import listed

_ROOT = Path(__file__).resolve().parents[2]
_MAC = _ROOT / "tests/commands/routed/mac"
ROUTED = {
    "liberty": _ROOT / "examples/cells.lib",
    "verilog": _MAC.with_suffix(".v"),
    "sdc": _MAC.with_suffix(".sdc"),
    "spef": _MAC.with_suffix(".spef.gz"),
    "top": "mac",
}
NESTED = r"""
module leaf (ck, a, y, thru); input ck; input [1:0] a; output y; output thru; wire n, m;
  AND2 g (.A(a[0]), .B(a[1]), .Y(n)); DRV d (.A(n), .Y(m)); DFF r (.CK(ck), .D(m), .Q(y));
  assign thru = a[0];
endmodule
module pair (ck, a, y); input ck; input [1:0] a; output [0:1] y; wire t, c;
  DRV tree (.A(ck), .Y(c));
  leaf u0 (.ck(c), .a(a), .y(y[0]), .thru(t)); leaf \u[1] (.ck(c), .a({t, y[0]}), .y(y[1]), .thru());
endmodule
module top (clk, in, out, copy); input clk; input [1:0] in; output [1:0] out; output copy;
  wire [1:0] q; wire \x/y , k, l, m, s, c1, c2, e;
  DRV root (.A(clk), .Y(c1)); DRV2 branch (.A(c1), .Y(c2));
  pair p (.ck(c1), .a(in), .y(q)); pair o (.ck(c2), .a({\x/y , m}), .y(out));
  XOR2 \mix.0 (.A(q[0]), .B(q[1]), .Y(\x/y )); DRV f (.A(\x/y ), .Y(k));
  STORE hold (.CLOCK(c2), .D(k), .Q(l)); DRV2 h (.A(l), .Y(m));
  MUX2 pick (.A(m), .B(out[0]), .S(q[1]), .Y(s)); OR2 tied (.A(s), .B(1'b0), .Y(e));
  DFF2 last (.CK(c1), .D(e), .Q());
  assign copy = out[1];
endmodule
"""
FLOPS, LATCHES = (
    NESTED.replace("STORE", cell).replace("CLOCK", pin) for cell, pin in [("DFF", "CK"), ("LATCH", "G")]
)
IDEAL = """create_clock -name clk -period 4 clk
set_input_delay 0.5 -clock clk in; set_output_delay 0.5 -clock clk {out copy}
set_driving_cell -lib_cell DRV in; set_load 0.02 out
"""


def case_sources(shared, case, wires=None):
    """The arguments of `load_design` for a reference case. Without `wires`, its SPEF is left out."""
    folder = shared / "timing" / case
    listed = tomllib.loads((folder / "case.toml").read_text())
    sources = {key: [folder / file for file in listed[key]] for key in ("liberty", "verilog")}
    sources |= {"sdc": folder / listed["sdc"], "top": listed["top"]}
    if wires:
        blocks = [f"{block}={folder / listed['block_spef']}" for block in listed.get("block_instances", ())]
        sources |= {"spef": [folder / listed["spef"], *blocks], "wires": wires}
    return sources


def opensta_reads(sources):
    """The same files, as the commands of a script."""
    files = {key: listed(sources.get(key, ())) for key in ("liberty", "verilog", "sdc", "spef")}
    lines = [f"read_{key} {file}" for key in ("liberty", "verilog") for file in files[key]]
    lines += [f"link_design {sources['top']}", *(f"read_sdc {file}" for file in files["sdc"])]
    for block, _, file in (str(file).rpartition("=") for file in files["spef"]):
        lines.append(f"read_spef {f'-path {block} ' if block else ''}{file}")
    return "\n".join(lines)


def both(design):
    return design.slacks(), design.slacks(hold=True)


def fresh_import(design, sources, folder):
    """Of the written netlist and parasitics, with the original constraints and then the edited loads."""
    netlist = design._netlist
    loads = (
        f"set_load {load!r} [get_nets {{{netlist.net_name(net)}}}]\n" for net, load in netlist.loads.items()
    )
    (folder / "loads.sdc").write_text("".join(["set_cmd_units -capacitance pF\n", *loads]))
    design.write_verilog(folder / "edited.v")
    written = {"verilog": folder / "edited.v", "sdc": [sources["sdc"], folder / "loads.sdc"]}
    if "spef" in sources:
        design.write_spef(folder / "edited.spef")
        written["spef"] = folder / "edited.spef"
    return api.load_design(**sources | written)


def assert_equals_fresh_import(design, sources, folder):
    """Pins come in another order there, so sums differ in their last bits. RC slews are rounded to 16."""
    tolerance = 2e-5 if "spef" in sources and sources.get("wires") != "lumped" else 1e-9
    with fresh_import(design, sources, folder) as fresh:
        for hold in False, True:
            slacks = design.slacks(hold=hold)
            assert slacks == pytest.approx(fresh.slacks(hold=hold), abs=tolerance)
            assert design.worst_slack(hold=hold) == min(slacks.values(), default=None)
            negative = sum(min(slack, 0) for slack in slacks.values())
            assert design.total_negative_slack(hold=hold) == pytest.approx(negative, abs=1e-9)


def assert_equals_lowering(design):
    """Patches give the bits of lowering the edited design again, at endpoints and at all other pins."""
    # Before the lowering, which would answer them.
    violations = design.violations(), design.violations("max_transition")
    live, lowered = design._corner.live().timer().inspection, design._timer().inspection
    names = lowered.signoff.names.take(np.arange(len(lowered.signoff.names))).tolist()
    pins = np.flatnonzero([not name.startswith("/") for name in names]).astype(np.int32)  # none deleted
    for hold, side in (False, "setup"), (True, "hold"):
        expected = getattr(lowered.slacks, side).slack
        assert _by_pin(live.slacks, side) == _by_pin(lowered.slacks, side)
        assert design.worst_slack(hold=hold) == Totals.of(expected).worst_slack_ns
        assert design.total_negative_slack(hold=hold) == pytest.approx(Totals.of(expected).tns_ns, rel=1e-12)
    slews = (each.view().slew[each.signoff.layout.pin_node[pins]] for each in (live, lowered))
    np.testing.assert_array_equal(*slews)
    assert violations == (design.violations(), design.violations("max_transition"))
    expected = lowered.pin_slacks().slack[pins]
    np.testing.assert_allclose(design._corner.live().pin_slacks(pins).slack, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(live.pin_slacks().slack[pins], expected, rtol=0, atol=1e-9)
    assert [path.slack for path in design.paths(3)] == [
        path.slack for path in lowered.paths(PathQuery(count=3))
    ]


def _by_pin(slacks, side):
    """A pin that has lost its driver stays among a patched problem's endpoints, with no slack."""
    pairs = zip(slacks.pins.tolist(), getattr(slacks, side).slack.tolist(), strict=True)
    return {pin: slack for pin, slack in pairs if not np.isnan(slack)}


class RandomEdits:
    """Each method makes one edit of its kind, or none where the netlist offers no place for it."""

    KINDS = (
        "resize",
        "sizing",
        "load",
        "buffer",
        "buffer",
        "unbuffer",
        "clone",
        "by_hand",
        "exchange",
        "relogic",
        "loosen",
        "trial",
    )

    def __init__(self, design, seed, kinds=KINDS, fixed=()):
        self.design, self.chance, self.kinds = design, random.Random(seed), kinds
        self.buffers = design.buffer_cells()[:6]
        self.fixed = set(fixed)  # instances that the constraints name, and that so are not copied or deleted
        self.methods = Counter()
        self._count = 0
        self._instances = [name for name in design.instances() if design.pins_of(name)]

    def step(self):
        kind = self.chance.choice(self.kinds)
        getattr(self, kind)()
        self.methods[kind, self.design.update().method] += 1
        # Once asked for, these are kept up to date.
        self.design.worst_slack(), self.design.total_negative_slack(hold=True)
        self.design.pin_slack(self.design.pins_of(self._instances[0])[0])

    def resize(self):
        instance = self._instance()
        self.design.swap_cell(instance, self.chance.choice(self.design.equivalent_cells(instance)))

    def load(self):
        if net := self._net():
            self.design.set_load(net, self.chance.randrange(1, 8) / 1024)

    def buffer(self):
        if net := self._net():
            sinks = self._some(self.design.sinks_of(net))
            self._instances.append(self.design.insert_buffer(net, self.chance.choice(self.buffers), sinks))

    def unbuffer(self):
        for instance in self.chance.sample(self._instances, min(len(self._instances), 50)):
            if self.design.cell_of(instance) in self.buffers and instance not in self.fixed:
                try:
                    self.design.remove_buffer(instance)
                except api.AtlasError as refusal:
                    assert refusal.code == "A0801"
                else:
                    self._instances.remove(instance)
                return

    def clone(self):
        """A copy of a gate or a register takes over some of its sinks."""
        design, net = self.design, self._net()
        driver = net and design.drivers_of(net)[0]
        instance = driver and driver.rpartition("/")[0]
        if instance not in self._instances or instance in self.fixed:
            return
        copy, output = self._made(design.cell_of(instance), net)
        design.connect(copy + driver.removeprefix(instance), output)
        for pin in design.pins_of(instance):
            if (source := design.net_of(pin)) and pin in design.sinks_of(source):
                design.connect(copy + pin.removeprefix(instance), source)

    def by_hand(self):
        """A buffer, inserted as a Tcl script would."""
        design, net = self.design, self._net()
        if net:
            cell = design.library_cell(self.chance.choice(self.buffers))
            buffer, output = self._made(cell.name, net)
            design.connect(f"{buffer}/{next(iter(cell.inputs))}", net)
            design.connect(f"{buffer}/{cell.outputs[0]}", output)

    def exchange(self):
        """Two inputs of a gate trade their nets."""
        design, instance = self.design, self._instance()
        nets = {pin: design.net_of(pin) for pin in design.pins_of(instance)}
        inputs = [pin for pin, net in nets.items() if net and pin in design.sinks_of(net)]
        if len(inputs) > 1 and not design.library_cell(design.cell_of(instance)).is_sequential:
            first, second = self.chance.sample(inputs, 2)
            for pin, net in (first, nets[second]), (second, nets[first]):
                design.disconnect(pin)
                design.connect(pin, net)

    def relogic(self):
        """A gate takes the cell of another with the same pins, whatever that computes."""
        design, instance = self.design, self._instance()
        own = design.library_cell(design.cell_of(instance))
        cells = map(design.library_cell, sorted({*map(design.cell_of, self._instances)} - {own.name}))
        fitting = [
            cell.name
            for cell in cells
            if (cell.inputs.keys(), cell.outputs) == (own.inputs.keys(), own.outputs)
        ]
        if fitting and len(own.inputs) > 1 and not own.is_sequential:
            design.swap_cell(instance, self.chance.choice(fitting))

    def loosen(self):
        """A sink is on no net while another edit is made and timed."""
        design, net = self.design, self._net()
        if net and (pin := self.chance.choice(design.sinks_of(net))).rpartition("/")[0] in self._instances:
            design.disconnect(pin)
            design.worst_slack()
            self.resize()
            design.worst_slack()
            design.connect(pin, net)

    def move(self):
        """A gate's input goes to any net. It may close a loop, or make a path that an exception names."""
        design, old, new = self.design, self._net(), self._net()
        if (
            old
            and new
            and (pin := self.chance.choice(design.sinks_of(old))).rpartition("/")[0] in self._instances
        ):
            design.disconnect(pin)
            design.connect(pin, new)

    def delete(self):
        if (instance := self._instance()) not in self.fixed:
            self.design.delete_instance(instance)
            self._instances.remove(instance)

    def sizing(self):
        """Trials of swaps, one straight after another, as a sizer makes them."""
        for _ in range(4):
            with self.design.trial() as trial:
                for _ in range(self.chance.randrange(1, 3)):
                    self.resize()
                self.design.worst_slack()
                if self.chance.random() < 0.25:
                    trial.keep()

    def trial(self):
        before, instances = both(self.design), list(self._instances)
        with self.design.trial() as trial:
            for _ in range(self.chance.randrange(1, 4)):
                self.step()
            if self.chance.random() < 0.3:
                trial.keep()
                return
        self._instances = instances
        assert both(self.design) == before

    def _made(self, cell, net):
        """A new instance, and a new net that has taken some sinks from `net`."""
        design, self._count = self.design, self._count + 1
        instance, output = f"made{self._count}", f"wire{self._count}"
        design.make_instance(instance, cell)
        design.make_net(output)
        for pin in self._some(design.sinks_of(net)):
            if pin.rpartition("/")[0] in self._instances:
                design.disconnect(pin)
                design.connect(pin, output)
        self._instances.append(instance)
        return instance, output

    def _instance(self):
        return self.chance.choice(self._instances)

    def _net(self):
        """One with a driver and a sink."""
        net = self.design.net_of(self.chance.choice(self.design.pins_of(self._instance())))
        return net if net and self.design.drivers_of(net) and self.design.sinks_of(net) else None

    def _some(self, pins):
        return self.chance.sample(pins, self.chance.randint(1, len(pins)))
