"""Running LibreLane's own sign-off script on a case of the corpus, and comparing what it gives."""

import json
import math
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

INSTALLED = Path(sys.prefix) / "flows"  # `make test` puts LibreLane here, without its dependencies
_NUMBER = re.compile(r" *-?\d+\.\d+(?:e[-+]?\d+)?")


@dataclass(frozen=True)
class Run:
    folder: Path
    seconds: float
    cpu_seconds: float
    megabytes: int

    @property
    def metrics(self):
        return json.loads((self.folder / "metrics.json").read_text())

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()


def run_librelane(shared, sta, case, folder):
    """`case` is a name in the corpus, or a folder."""
    command = [sys.executable, shared / "tools/librelane_sta.py", sta, shared / "timing" / case, folder]
    environment = os.environ | {"PYTHONPATH": str(INSTALLED), "HOME": str(folder)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr or (folder / "log.txt").read_text()[-2000:]
    seconds, cpu_seconds, megabytes = re.findall(r"[\d.]+", done.stdout.splitlines()[-1])
    return Run(folder, float(seconds), float(cpu_seconds), int(megabytes))


def wrong_metrics(found, expected, tolerance):
    """Counts must be equal and power within 2%. `tolerance` is for a slack or a skew, and so for each of the
    slacks that a TNS adds up.
    """

    def is_close(name, value, wanted):
        if "count" in name or math.isinf(wanted):
            return value == wanted
        if "power" in name:
            return math.isclose(value, wanted, rel_tol=0.02)
        summed = int(expected[name.replace("__tns", "_vio__count")]) if "tns" in name else 1
        return abs(value - wanted) <= tolerance * summed

    assert found.keys() == expected.keys()
    pairs = {name: (float(found[name]), float(wanted)) for name, wanted in expected.items()}
    return {name: pair for name, pair in pairs.items() if not is_close(name, *pair)}


def passages(log):
    """The script's reports, cut into paths and the text between them. A path's key does not hold its rank."""
    found = {}
    for name, report in re.findall(r"(?s)%OL_CREATE_REPORT (\S+)\n(.*?)%OL_END_REPORT", log):
        for text in re.split(r"(?m)^(?=Startpoint:)|(?<=slack \(MET\)\n)|(?<=slack \(VIOLATED\)\n)", report):
            key = (name, *re.findall(r"Path Group: (.*)|(\S+ \S+)\n.*data arrival time\n\n", text))
            found.setdefault(key, []).append(text)
    return found


def words_and_numbers(text):
    """The text with its decimal numbers blanked out in place, so that the columns still count, and them."""
    shape = _NUMBER.sub(lambda number: "#" * len(number[0]) if _is_in_a_column(number[0]) else "#", text)
    return shape, [float(number) for number in _NUMBER.findall(text)]


def _is_in_a_column(number):
    """Tcl prints the others with all their digits."""
    return len(number.partition(".")[2]) <= 6
