"""The CPU's threads in a forked child, and where the system will not start them."""

import json
import subprocess
import sys
from pathlib import Path

from atlas_cli import api
from tests.support.random_problems import problem_of, random_arrays

WIDE = {"widths": [600, 900, 700]}  # levels that several threads share

FORKING = f"""
import multiprocessing
from atlas_cli import api
from tests.support.random_problems import problem_of, random_arrays

def open_session():
    return api.open_backend("cpu", threads=3).open(problem_of(random_arrays(2, **{WIDE})))

def arrivals(session):
    with session:
        return session.propagate(read="all").values.arrival.tobytes()

def in_child(job):
    if job == "close":
        return inherited.close()
    return arrivals(inherited if job == "reuse" else open_session()) == expected

inherited = open_session()
expected = inherited.propagate(read="all").values.arrival.tobytes()
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(pool.map_async(in_child, ["close", "reuse", "open"], 1).get(60), arrivals(inherited) == expected)
"""


def python(*arguments):
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=root, check=False)


def test_a_forked_worker_closes_reuses_and_opens_threaded_sessions():
    ran = python("-c", FORKING)
    assert ran.stdout == "[None, True, True] True\n", ran.stderr


def test_threads_that_cannot_start_are_a_coded_error(tmp_path):
    api.write_problem(tmp_path / "wide.npz", problem_of(random_arrays(2, **WIDE)))
    # The stacks of a thousand threads do not fit in this much address space.
    limited = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30));"
        "runpy.run_module('atlas_cli', run_name='__main__')"
    )
    ran = python("-c", limited, "timing", "run", tmp_path / "wide.npz", "--threads", "1000", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["error"]["code"]) == (3, "A0006")
