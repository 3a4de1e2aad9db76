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

SLEW_COST = 0.25  # a slower edge delays the next gate by about this share of its slew


def area_of(design):
    """Of the standard cells. A library with no areas sets no budget."""
    return design.area(macros=False) or 1.0


class Closer:
    def __init__(self, design, area_budget):
        self.design, self.chance = design, np.random.default_rng(0)
        self.most_area = area_of(design) * (1 + area_budget)
        self.buffers = [design.library_cell(name) for name in design.buffer_cells()]
        graph = design.logic_graph()
        self.period = np.abs(np.median(graph.pins.required[graph.endpoints, :, 1].min(axis=1)))  # a scale
        self.price = 0.001 * self.period / (area_of(design) / len(graph.pins.cell_name))  # of area
        self.strain = 0.01 * self.period  # what a slew at its limit costs
        self.endpoint_weights, self.weight = np.zeros(len(graph.endpoints)), np.zeros(0)

    def weigh(self, graph):
        """Finds the weight of the delay through each pin, blended with the last so that the edits settle."""
        slacks, old = graph.slack / self.period, self.endpoint_weights
        ends = slacks[graph.endpoints]
        self.endpoint_weights = np.where(ends < 0, old.clip(0.05, 2) * 1.2, old * np.exp(-8 * ends.clip(0)))
        weight = graph.criticality(self.endpoint_weights, 0.03 * self.period)
        weight += 0.02 * np.exp(-20 * slacks.clip(0))  # a path that nearly fails must not be slowed
        weight[: len(self.weight)] = 0.6 * weight[: len(self.weight)] + 0.4 * self.weight
        self.weight, self.strain = weight, 1.5 * self.strain

    def cost(self, cell, slew, load, weight, limit):
        """Of a cell's weighted delay, of the slew that it hands on, and of coming near the limit on that."""
        output_slew = cell.slew(slew, load)
        nearness = ((output_slew / limit - 0.7) / 0.3).clip(0)
        return weight * (cell.delay(slew, load) + SLEW_COST * output_slew) + self.strain * nearness**2

    def output_cost(self, cell, outputs, graph, load):
        slew = self.input_slew[graph.pins.instance[outputs]]
        return self.cost(cell, slew, load, self.weight[outputs], graph.slew_limit[outputs])

    def find_resistances(self, graph, inputs):
        """What each unit of capacitance costs on each driver's net."""
        owner, weight, count = graph.pins.instance[inputs], self.weight[inputs] + 1e-9, len(self.is_edited)
        total = np.bincount(owner, weight, count) + 1e-12
        self.input_slew = np.bincount(owner, weight * graph.slew[inputs], count) / total
        self.per_load, self.present = np.zeros((2, len(graph.pins) + 1))  # the last is for no driver
        for cell, own in graph.by_cell(graph.outputs):
            load = graph.load[own] + 1e-6
            more, less = (self.output_cost(cell, own, graph, each * load) for each in (1.1, 0.9))
            self.per_load[own], self.present[own] = (more - less) / (0.2 * load), (more + less) / 2

    def resize(self, graph, share):
        """Gives a random share of the gates their cheapest cells. All at once would overshoot."""
        design, pins = self.design, graph.pins
        outputs = graph.outputs[~graph.is_clock[graph.outputs]]
        is_chosen = self.chance.random(len(self.is_edited)) < share
        is_chosen[pins.instance[outputs[graph.slew[outputs] > graph.slew_limit[outputs]]]] = True
        for old, own in graph.by_cell(outputs[(is_chosen & ~self.is_edited)[pins.instance[outputs]]]):
            instances, row = np.unique(pins.instance[own], return_inverse=True)
            choices, costs = design.equivalent_cells(pins.instance_name[instances[0]]), []
            per_load = {
                pin: self.per_load[graph.driver[graph.pins_named(instances, pin)]] for pin in old.inputs
            }
            for cell in map(design.library_cell, choices):
                cost = np.bincount(row, self.output_cost(cell, own, graph, graph.load[own]))
                cost += (
                    sum(per_load[pin] * load for pin, load in cell.inputs.items()) + self.price * cell.area
                )
                costs.append(cost * (0.97 if cell.name == old.name else 1))
            best = np.array(choices)[np.argmin(costs, axis=0)]
            design.swap_cells(pins.instance_name[instances[best != old.name]], best[best != old.name])

    def buffer(self, graph, sinks, share):
        """Puts the lightest sinks of a net, or all, behind a buffer wherever that pays."""
        design, pins = self.design, graph.pins
        sinks = sinks[np.lexsort((self.weight[sinks], pins.net[sinks]))]
        _, first, net, fanout = np.unique(pins.net[sinks], True, True, True)
        driver, taken = graph.driver[sinks], np.arange(len(sinks)) - first[net] + 1
        # For each sink: the weight and the load if it went behind a buffer with all that are lighter.
        weight = np.cumsum(self.weight[sinks])
        weight -= np.append(0, weight)[first][net]
        load = graph.load[driver] * taken / fanout[net]
        relief = self.per_load[driver] * load
        rows = np.flatnonzero(relief > self.price * self.buffers[0].area)
        per_load, limit, gains = self.per_load[driver[rows]], graph.slew_limit[driver[rows]], []
        slew = np.minimum(graph.slew[driver[rows]] * (1 - 0.7 * taken[rows] / fanout[net[rows]]), limit)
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

    def unbuffer(self, graph, sinks, share):
        """Removes buffers that cost more than their drivers would pay for bearing their loads."""
        pins, names = graph.pins, {cell.name for cell in self.buffers}
        for cell, inputs in (each for each in graph.by_cell(sinks) if each[0].name in names):
            buffer, driver = pins.instance[inputs], graph.driver[inputs]
            output = graph.pins_named(buffer, cell.outputs[0])
            load = graph.load[output]
            pays = self.present[output] + self.price * cell.area > 1.3 * self.per_load[driver] * load
            pays &= graph.slew[driver] * (1 + load / graph.load[driver]) < 0.7 * graph.slew_limit[driver]
            for at in np.flatnonzero(pays & (self.chance.random(len(pays)) < share)):
                if not self.is_edited[pair := [buffer[at], pins.instance[driver[at]]]].any():
                    self.design.remove_buffer(pins.instance_name[buffer[at]])
                    self.is_edited[pair] = True

    def improve(self, progress):
        """One round. `progress` runs from 0 to 1. The clock network is left as it is."""
        graph = self.design.logic_graph()
        inputs = graph.inputs[~graph.is_clock[graph.inputs]]
        self.is_edited = np.zeros(len(graph.pins.cell_name), bool)  # so what was measured no longer holds
        self.weigh(graph)
        self.find_resistances(graph, inputs)
        if self.buffers and progress < 0.85:
            self.buffer(graph, inputs[graph.driver[inputs] >= 0], 0.5)
            self.unbuffer(graph, inputs[graph.driver[inputs] >= 0], 0.5)
        self.resize(graph, 0.5 - 0.3 * progress)
        self.price *= np.clip((area_of(self.design) / (0.995 * self.most_area)) ** 10, 0.6, 2)


def report(design, label, began):
    tns, slews = design.total_negative_slack(), len(design.violations("max_transition"))
    area, elapsed = area_of(design), time.perf_counter() - began
    print(f"{label:>6}: TNS {tns:,.3f} ns, {slews:,} slew violations, area {area:,.1f} ({elapsed:.1f} s)")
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
    parser.add_argument("--area", type=float, default=13, help="the most that cells may grow, in percent")
    parser.add_argument("-o", "--output", required=True, help="the netlist; any wires go in OUTPUT.spef")
    options = parser.parse_args()
    files = options.liberty, options.verilog, options.sdc
    with api.load_design(*files, top=options.top, spef=options.spef) as design:
        if design.worst_slack() is None:
            parser.exit(1, "nothing is timed: check the constraints\n")
        close_timing(design, options.rounds, options.area / 100)
        design.write_verilog(options.output)
        if options.spef:
            design.write_spef(f"{options.output}.spef")


if __name__ == "__main__":
    main()
