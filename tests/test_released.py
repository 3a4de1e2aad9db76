"""Every flag, JSON key, Python name and file of a release keeps working."""

import csv
import dataclasses
import inspect
import re
import subprocess
import sys
import typing

import pytest
import typer

from atlas_cli import api
from atlas_cli.app import app
from tests.support.command import atlas, atlas_json
from tests.support.imported import EXAMPLES

RELEASES = ["d090dcd"]
_PARAMETER = re.compile(r"(\w+)(?: at (\d+)| (optional))?")


@pytest.fixture(params=RELEASES)
def release(request, shared):
    return shared / "released" / request.param


def promised(release, kind):
    lines = (line.partition(" ") for line in (release / "surface.txt").read_text().splitlines())
    entries = [entry for first, _, entry in lines if first == kind]
    assert entries
    return entries


def has_flag(entry):
    *words, flag = entry.split()
    command = typer.main.get_command(app)
    for word in words:
        command = command.commands[word]
    return flag == "--help" or any(flag in option.opts for option in command.params)


def has_member(owner, name):
    fields = [field.name for field in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    return name in (*dir(owner), *fields, *typing.get_type_hints(owner))


def has_python_name(entry):
    """An entry is `Name`, `Name.member`, or either with `(parameter [at POSITION | optional])`."""
    path, _, parameter = entry.removesuffix(")").partition("(")
    name, _, member = path.partition(".")
    if name not in api.__all__ or (member and not has_member(getattr(api, name), member)):
        return False
    if not parameter:
        return True
    target = getattr(getattr(api, name), member) if member else getattr(api, name)
    parameters = inspect.signature(target).parameters
    word, position, optional = _PARAMETER.fullmatch(parameter).groups()
    if word not in parameters:
        return False
    if position:
        by_position = [key for key, each in parameters.items() if each.kind < each.KEYWORD_ONLY]
        return by_position[int(position) : int(position) + 1] == [word]
    return not optional or parameters[word].default is not inspect.Parameter.empty


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in (f"{path}.{name}", *keys(item, f"{path}.{name}"))
        }
    return set()


def test_flags(release):
    assert [entry for entry in promised(release, "flag") if not has_flag(entry)] == []


def test_python_names(release):
    assert [entry for entry in promised(release, "api") if not has_python_name(entry)] == []


@pytest.mark.parametrize(
    "entry", ["Gone", "Notice.gone", "Notice(gone)", "Notice(hint at 0)", "Notice(code optional)"]
)
def test_a_lost_python_name_is_noticed(entry):
    assert not has_python_name(entry)


def test_json_keys(release, tmp_path, tcl):
    model, routed = tmp_path / "model.gguf", release / "routed.npz"
    subprocess.run([sys.executable, EXAMPLES / "make_model.py", model], check=True, capture_output=True)
    sources = {"liberty": "cells.lib", "verilog": "pair.v", "sdc": "pair.sdc", "spef": "pair.spef"}
    options = [f"--{option}={EXAMPLES / file}" for option, file in sources.items()]
    documents = [
        atlas_json("doctor", "--gpu", "b200", "--target", "hopper", status=1),
        atlas_json("plan", model, "--card-bytes", "32GiB"),
        atlas_json("timing", "import", *options, "-o", tmp_path / "pair.npz"),
        atlas_json("timing", "run", routed, "--paths", "60"),
        atlas_json("timing", "sweep", routed, "--samples", "16"),
    ]
    found = {f"{document['command']} {key}" for document in documents for key in keys(document)}
    assert [entry for entry in promised(release, "json") if entry not in found] == []


@pytest.mark.parametrize("name", ["clocks", "latches", "routed"])
def test_a_problem_file_gives_the_slacks_that_it_gave(release, name, tmp_path):
    atlas("timing", "run", release / f"{name}.npz", "--endpoints", tmp_path / "now.csv")
    now, then = (list(csv.reader(path.open())) for path in (tmp_path / "now.csv", release / f"{name}.csv"))
    assert now == then


def test_a_snapshot_is_judged(release):
    [machine] = atlas_json("doctor", "--snapshot", release / "snapshot.json")["machines"]
    assert machine["gpus"]
