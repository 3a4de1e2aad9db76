"""Sizes and buffers a design to meet setup timing and its slew limits, and writes the netlist.

    python examples/close_timing.py --liberty cells.lib --verilog in.v --sdc in.sdc -o out.v

It uses only `atlas_cli.api`. The method is Lagrangian relaxation: each failing endpoint gets a weight, the
weights flow back along the worst paths, and then every gate and net is judged on its own by

    weight x delay + price x area

Each round makes thousands of such edits at once, times the design again, and moves the weights.
"""

import argparse
import time

import numpy as np

from atlas_cli import api

WIRE, GATE = 0, 1  # kinds of arc
INPUT, OUTPUT = 0, 1  # directions of pins
SLEW_COST = 0.25  # a slower edge delays the next gate by about this share of its slew


def area_of(design):
    """Of the standard cells. A library with no areas sets no budget."""
    return design.area(macros=False) or 1.0


class Timing:
    """The design's pins and nets as arrays, with the weight of the delay through each."""

    def __init__(self, pins, arcs, endpoint_weights, period):
        self.pins = pins
        self.slew = pins.slew[:, :, 1].max(axis=1).clip(0)
        self.load = pins.load[:, :, 1].max(axis=1)
        on_cell = pins.instance >= 0
        self.is_input = on_cell & (pins.direction == INPUT) & (pins.net >= 0)
        self.outputs = np.flatnonzero(on_cell & (pins.direction == OUTPUT) & (pins.net >= 0))
        self.driver = np.full(len(pins.net_name) + 1, -1)  # by net, where a cell drives it
        self.driver[pins.net[self.outputs]] = self.outputs
        numbers = {}
        self.cell = np.array([numbers.setdefault(name, len(numbers)) for name in pins.cell_name.tolist()])
        self.cell_names = list(numbers)

        is_data = (arcs.kind <= GATE) & ~arcs.is_blocked
        pairs = np.sort(arcs.from_pin[is_data].astype(np.int64) << 32 | arcs.to_pin[is_data])
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]  # conditional arcs count once
        source, target = pairs >> 32, pairs & 0xFFFFFFFF
        self.weight = self._flow(source, target, endpoint_weights, period)
        # The clock network is left as it is.
        self.is_clock = np.zeros(len(pins), bool)
        self.is_clock[arcs.from_pin[arcs.kind == GATE + 1]] = True
        while len(found := source[self.is_clock[target] & ~self.is_clock[source]]):
            self.is_clock[found] = True

        limit = np.full(len(self.driver), np.inf)  # the tightest on the slew of each net
        np.minimum.at(limit, pins.net, pins.max_transition.min(axis=1))
        self.limit = limit[pins.net]

    def _flow(self, source, target, endpoint_weights, period):
        """A pin passes its weight to the pins before it, and most of it to those that arrive last."""
        arrival = self.pins.arrival[:, :, 1].max(axis=1)
        source, target = (each[np.isfinite(arrival[source])] for each in (source, target))
        last = np.full(len(arrival), -np.inf)
        np.maximum.at(last, target, arrival[source])
        share = np.exp((arrival[source] - last[target]) / (0.03 * period))
        share /= np.bincount(target, share)[target]
        moving = np.pad(endpoint_weights, (0, len(arrival) - len(endpoint_weights)))
        weight = np.zeros(len(arrival))
        for _ in range(500):  # as deep as logic goes, but not round a loop for ever
            weight += moving
            if (moving := np.bincount(source, share * moving[target], len(arrival))).max() < 1e-3:
                break
        return weight


class Closer:
    def __init__(self, design, area_budget):
        self.design, self.chance = design, np.random.default_rng(0)
        self.most_area = area_of(design) * (1 + area_budget)
        self.buffers = [design.library_cell(name) for name in design.buffer_cells()]
        pins = design.pin_arrays()
        slacks = design.slacks()
        self.endpoints = np.flatnonzero([name in slacks for name in pins.name.tolist()])
        self.period = np.abs(np.median(pins.required[self.endpoints, :, 1].min(axis=1)))  # a scale for times
        self.endpoint_weights = np.zeros(len(pins))
        self.price = 0.001 * self.period / (area_of(design) / len(pins.cell_name))  # of area
        self.strain = 0.01 * self.period  # what a slew at its limit costs
        self.weight = np.zeros(0)

    def measure(self):
        """Times the design, and blends its weights with the earlier ones so that the edits settle."""
        pins = self.design.pin_arrays()
        slacks = pins.slack[:, :, 1].min(axis=1) / self.period
        old, ends = self.endpoint_weights[self.endpoints], slacks[self.endpoints]
        self.endpoint_weights[self.endpoints] = np.where(
            ends < 0, old.clip(0.05, 2) * 1.2, old * np.exp(-8 * ends.clip(0))
        )
        timing = Timing(pins, self.design.arc_arrays(), self.endpoint_weights, self.period)
        timing.weight += 0.02 * np.exp(-20 * slacks.clip(0))  # a path that nearly fails must not be slowed
        timing.weight[: len(self.weight)] = 0.6 * timing.weight[: len(self.weight)] + 0.4 * self.weight
        self.weight = timing.weight
        self.strain *= 1.5
        return timing

    def cost(self, cell, slew, load, weight, limit):
        """Of a cell's weighted delay, of the slew that it hands on, and of coming near the limit on that."""
        output_slew = cell.slew(slew, load)
        nearness = ((output_slew / limit - 0.7) / 0.3).clip(0)
        return weight * (cell.delay(slew, load) + SLEW_COST * output_slew) + self.strain * nearness**2

    def output_cost(self, cell, outputs, timing, load):
        slew = self.input_slew[timing.pins.instance[outputs]]
        return self.cost(cell, slew, load, self.weight[outputs], timing.limit[outputs])

    def find_resistances(self, timing):
        """What each unit of capacitance costs on each driver's net."""
        pins = timing.pins
        inputs = np.flatnonzero(timing.is_input & ~timing.is_clock)
        owner, weight = pins.instance[inputs], self.weight[inputs] + 1e-9
        count = len(timing.cell)
        self.input_slew = np.bincount(owner, weight * timing.slew[inputs], count) / (
            np.bincount(owner, weight, count) + 1e-12
        )
        self.per_load, self.present = np.zeros((2, len(pins) + 1))
        for number, name in enumerate(timing.cell_names):
            if len(own := timing.outputs[timing.cell[pins.instance[timing.outputs]] == number]):
                cell, load = self.design.library_cell(name), timing.load[own] + 1e-6
                more, less = (self.output_cost(cell, own, timing, each * load) for each in (1.1, 0.9))
                self.per_load[own] = (more - less) / (0.2 * load)
                self.present[own] = (more + less) / 2

    def resize(self, timing, share):
        """Gives a random share of the gates their cheapest cells. All at once would overshoot."""
        design, pins = self.design, timing.pins
        outputs = timing.outputs[~timing.is_clock[timing.outputs]]
        is_chosen = self.chance.random(len(timing.cell)) < share
        is_chosen[pins.instance[outputs[timing.slew[outputs] > timing.limit[outputs]]]] = True
        outputs = outputs[(is_chosen & ~self.is_edited)[pins.instance[outputs]]]
        first_pin = np.searchsorted(pins.instance, np.arange(len(timing.cell)))
        for number, name in enumerate(timing.cell_names):
            own = outputs[timing.cell[pins.instance[outputs]] == number]
            if not len(own):
                continue
            instances, row = np.unique(pins.instance[own], return_inverse=True)
            sample = pins.instance_name[instances[0]]
            choices, costs = design.equivalent_cells(sample), []
            members = [pin.rpartition("/")[2] for pin in design.pins_of(sample)]
            drivers = timing.driver[pins.net[first_pin[instances, None] + np.arange(len(members))]]
            for cell in map(design.library_cell, choices):
                inputs = self.per_load[drivers] @ [cell.inputs.get(member, 0.0) for member in members]
                driving = np.bincount(row, self.output_cost(cell, own, timing, timing.load[own]))
                costs.append((inputs + driving + self.price * cell.area) * (0.97 if cell.name == name else 1))
            best = np.array(choices)[np.argmin(costs, axis=0)]
            design.swap_cells(pins.instance_name[instances[best != name]], best[best != name])

    def buffer(self, timing, share):
        """Puts the lightest sinks of a net, or all, behind a buffer wherever that pays."""
        design, pins = self.design, timing.pins
        sinks = np.flatnonzero(timing.is_input & ~timing.is_clock & (timing.driver[pins.net] >= 0))
        sinks = sinks[np.lexsort((self.weight[sinks], pins.net[sinks]))]
        _, first, net, fanout = np.unique(pins.net[sinks], True, True, True)
        driver, taken = timing.driver[pins.net[sinks]], np.arange(len(sinks)) - first[net] + 1
        # For each sink: the weight and the load if it went behind a buffer with all that are lighter.
        weight = np.cumsum(self.weight[sinks])
        weight -= np.append(0, weight)[first][net]
        load = timing.load[driver] * taken / fanout[net]
        relief = self.per_load[driver] * load
        rows = np.flatnonzero(relief > self.price * self.buffers[0].area)
        per_load, limit, gains = self.per_load[driver[rows]], timing.limit[driver[rows]], []
        slew = np.minimum(timing.slew[driver[rows]] * (1 - 0.7 * taken[rows] / fanout[net[rows]]), limit)
        for cell in self.buffers:
            spent = self.cost(cell, slew, load[rows], weight[rows], limit) - SLEW_COST * weight[rows] * slew
            gains.append(relief[rows] - spent - per_load * sum(cell.inputs.values()) - self.price * cell.area)
        gain, choice = np.max(gains, axis=0), np.argmax(gains, axis=0)
        order = np.argsort(-gain)
        order = order[gain[order] > 0.3 * relief[rows[order]]]
        best = order[np.sort(np.unique(net[rows[order]], return_index=True)[1])]
        for at in best[self.chance.random(len(best)) < share]:
            moved = pins.name[sinks[first[net[rows[at]]] : rows[at] + 1]]
            design.insert_buffer(design.net_of(moved[0]), self.buffers[choice[at]].name, moved)
            self.is_edited[pins.instance[driver[rows[at]]]] = True

    def unbuffer(self, timing, share):
        """Removes buffers that cost more than their drivers would pay for bearing their loads."""
        pins, areas = timing.pins, {cell.name: cell.area for cell in self.buffers}
        area = np.array([areas.get(name, np.nan) for name in timing.cell_names])[timing.cell]
        inputs = np.flatnonzero(timing.is_input & ~timing.is_clock & (timing.driver[pins.net] >= 0))
        output = np.full(len(area), -1)
        output[pins.instance[timing.outputs]] = timing.outputs
        inputs = inputs[~np.isnan(area[pins.instance[inputs]]) & (output[pins.instance[inputs]] >= 0)]
        buffer, driver = pins.instance[inputs], timing.driver[pins.net[inputs]]
        load = timing.load[output[buffer]]
        pays = self.present[output[buffer]] + self.price * area[buffer] > 1.3 * self.per_load[driver] * load
        pays &= timing.slew[driver] * (1 + load / timing.load[driver]) < 0.7 * timing.limit[driver]
        for at in np.flatnonzero(pays & (self.chance.random(len(pays)) < share)):
            pair = [buffer[at], pins.instance[driver[at]]]
            if not self.is_edited[pair].any():
                self.design.remove_buffer(pins.instance_name[buffer[at]])
                self.is_edited[pair] = True

    def improve(self, progress):
        """One round. `progress` runs from 0 to 1."""
        timing = self.measure()
        self.find_resistances(timing)
        self.is_edited = np.zeros(len(timing.cell), bool)  # so what was measured of it no longer holds
        if self.buffers and progress < 0.85:
            self.buffer(timing, 0.5)
            self.unbuffer(timing, 0.5)
        self.resize(timing, 0.5 - 0.3 * progress)
        self.price *= np.clip((area_of(self.design) / (0.995 * self.most_area)) ** 10, 0.6, 2)


def report(design, label, began):
    tns, slews = design.total_negative_slack(), len(design.violations("max_transition"))
    area, elapsed = area_of(design), time.perf_counter() - began
    print(
        f"{label:>6}: TNS {tns:,.3f} ns, {slews:,} slew violations, area {area:,.1f} ({elapsed:.1f} s)",
        flush=True,
    )
    return slews, -tns


def close_timing(design, rounds, area_budget):
    """Leaves the design as it was after the best round that kept to the budget."""
    began, area = time.perf_counter(), area_of(design)
    best = first = report(design, "before", began)
    closer, numbers = Closer(design, area_budget), list(range(rounds))
    while numbers and any(best):
        with design.trial() as since_best:
            while numbers:
                closer.improve(numbers.pop(0) / rounds)
                score = report(design, rounds - len(numbers), began)
                if score < best and area_of(design) <= closer.most_area:
                    best = score
                    since_best.keep()
                    break
    growth = area_of(design) / area - 1
    print(f"  kept: TNS {-best[1]:,.3f} ns from {-first[1]:,.3f}, {best[0]:,} slew violations, ", end="")
    print(f"{growth:+.1%} area")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for option in "liberty", "verilog", "sdc", "spef":
        parser.add_argument(f"--{option}", action="append", default=[], required=option != "spef")
    parser.add_argument("--top")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument(
        "--area", type=float, default=13, help="the most that standard cells may grow, in percent"
    )
    parser.add_argument(
        "-o", "--output", required=True, help="the netlist; a routed design's wires go in OUTPUT.spef"
    )
    options = parser.parse_args()
    with api.load_design(
        options.liberty, options.verilog, options.sdc, top=options.top, spef=options.spef
    ) as design:
        if design.worst_slack() is None:
            parser.exit(1, "nothing is timed: check the constraints\n")
        close_timing(design, options.rounds, options.area / 100)
        design.write_verilog(options.output)
        if options.spef:
            design.write_spef(f"{options.output}.spef")


if __name__ == "__main__":
    main()
