"""Writing a timing model as a Liberty library of one cell, in the units of the design's first library."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.exports.model.record import Drive, ModelArc, TimingModel

_BIT = re.compile(r"(.+)\[(\d{1,9})\]")
_UNQUOTABLE = re.compile(r'["\\\x00-\x1f]')
_EDGES = ("rise", "fall")
_TIME_UNITS = {"1ps": 1e-3, "10ps": 1e-2, "100ps": 0.1, "1ns": 1.0}
_RESISTANCE_UNITS = {"1ohm": 1e-3, "10ohm": 1e-2, "100ohm": 0.1, "1kohm": 1.0}


def model_text(model: TimingModel, library_name: str, cell_name: str) -> Iterator[str]:
    return _Writer(model).library(library_name, cell_name)


def _quoted(name: str) -> str:
    return '"' + _UNQUOTABLE.sub("_", name) + '"'


def _nearest(units: dict[str, float], size: float) -> str:
    return min(units, key=lambda name: abs(units[name] - size))


class _Writer:
    def __init__(self, model: TimingModel) -> None:
        self._model, self._source = model, model.design.libraries[0]
        self._names = model.design.port_names.tolist()
        self._time_unit = _nearest(_TIME_UNITS, self._source.units.time_ns)
        self._ns, self._pf = _TIME_UNITS[self._time_unit], self._source.units.capacitance_pf
        axes = dict.fromkeys(drive.loads for pair in model.drives.values() for drive in pair if drive.loads)
        self._templates = {(): "scalar"} | {loads: f"load_{number}" for number, loads in enumerate(axes, 1)}
        self._slew_table = cache(self._slews)

    def library(self, library_name: str, cell_name: str) -> Iterator[str]:
        yield f"library ({_quoted(library_name)}) {{\n"
        yield from (f"  {line};\n" for line in self._attributes(self._source))
        for loads, name in self._templates.items():
            if loads:
                yield f"  lu_table_template ({name}) {{\n    variable_1 : total_output_net_capacitance;\n"
                yield f'    index_1 ("{self._numbers(loads, self._pf)}");\n  }}\n'
        groups = self._grouped()
        for name, bits, _ in groups:
            if bits:
                yield f"  type ({_quoted(name)}) {{\n    base_type : array;\n    data_type : bit;\n"
                yield f"    bit_width : {len(bits)};\n"
                yield f"    bit_from : {bits[0]};\n    bit_to : {bits[-1]};\n  }}\n"
        yield f"  cell ({_quoted(cell_name)}) {{\n"
        yield f"    area : {self._model.area:.7g};\n    is_macro_cell : true;\n"
        for name, bits, ports in groups:
            if bits:
                yield f"    bus ({_quoted(name)}) {{\n      bus_type : {_quoted(name)};\n"
                yield f"      direction : {self._direction(ports[0])};\n"
            yield from map(self._pin, ports)
            if bits:
                yield "    }\n"
        yield "  }\n}\n"

    def _attributes(self, source: Library) -> Iterator[str]:
        yield "delay_model : table_lookup"
        yield f'time_unit : "{self._time_unit}"'
        yield (
            f"capacitive_load_unit ({self._pf:g}, pf)"
            if self._pf >= 1
            else f"capacitive_load_unit ({self._pf * 1e3:g}, ff)"
        )
        yield f'pulling_resistance_unit : "{_nearest(_RESISTANCE_UNITS, source.units.resistance_kohm)}"'
        yield from ('voltage_unit : "1V"', 'current_unit : "1mA"', 'leakage_power_unit : "1pW"')
        for name in "input", "output", "slew_lower", "slew_upper":
            for edge, level in zip(_EDGES, getattr(source.thresholds, name), strict=True):
                yield f"{name}_threshold_pct_{edge} : {100 * level:.7g}"
        yield f"slew_derate_from_library : {source.thresholds.slew_derate:.7g}"
        yield from (
            f"nom_{name} : {value:.7g}" for name, value in vars(source.nominal).items() if value is not None
        )

    def _grouped(self) -> list[tuple[str, list[int], list[int]]]:
        """The ports by name. Those that make a whole bus come with their bits."""
        parsed = [_BIT.fullmatch(name) for name in self._names]
        stems = [found[1] if found else name for found, name in zip(parsed, self._names, strict=True)]
        widths, groups = Counter(stems), []
        for (stem, _), run in groupby(range(len(stems)), lambda port: (stems[port], self._direction(port))):
            ports = list(run)
            bits = [int(found[2]) for port in ports if (found := parsed[port])]
            is_bus = len(bits) == widths[stem] and sorted(bits) in (bits, bits[::-1])
            groups.append((stem, bits if is_bus and abs(bits[0] - bits[-1]) + 1 == len(bits) else [], ports))
        return groups

    def _direction(self, port: int) -> str:
        return Direction(self._model.design.port_direction.item(port)).name.lower()

    def _pin(self, port: int) -> str:
        model = self._model
        return (
            f"    pin ({_quoted(self._names[port])}) {{\n      direction : {self._direction(port)};\n"
            + "      clock : true;\n" * (port in model.clock_ports)
            + f"      capacitance : {model.capacitances[port] / self._pf:.7g};\n"
            + "".join(text for arc in model.arcs.get(port, ()) for text in self._timing(port, arc))
            + "    }\n"
        )

    def _timing(self, port: int, arc: ModelArc) -> Iterator[str]:
        yield "      timing () {\n"
        if arc.related is not None:
            yield f"        related_pin : {_quoted(self._names[arc.related])};\n"
        if arc.sense:
            yield f"        timing_sense : {arc.sense};\n"
        yield f"        timing_type : {arc.kind};\n"
        for edge, time in enumerate(arc.times):
            if time is None:
                continue
            if arc.kind.startswith(("setup", "hold")):
                yield self._table(f"{_EDGES[edge]}_constraint", (), [time])
            elif arc.related is None:
                yield self._table(f"cell_{_EDGES[edge]}", (), [time])
            else:
                drive = self._model.drives[port][edge]
                yield self._table(
                    f"cell_{_EDGES[edge]}", drive.loads, [time + extra for extra in drive.extra_delays]
                )
                yield self._slew_table(edge, drive)
        yield "      }\n"

    def _slews(self, edge: int, drive: Drive) -> str:
        return self._table(f"{_EDGES[edge]}_transition", drive.loads, drive.slews)

    def _table(self, keyword: str, loads: tuple[float, ...], times: Iterable[float]) -> str:
        values = self._numbers(times, self._ns)
        return (
            f'        {keyword} ({self._templates[loads]}) {{\n          values ("{values}");\n        }}\n'
        )

    @staticmethod
    def _numbers(values: Iterable[float], unit: float) -> str:
        return ", ".join([f"{value / unit:.7g}" for value in values])
