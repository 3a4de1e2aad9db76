"""An option that takes one value never drops another in silence."""

import pytest
import typer

from atlas_cli.app import app
from atlas_cli.commands.base import AtlasCommand
from tests.support.command import atlas, atlas_json


def commands(command):
    inner = getattr(command, "commands", None)
    return [each for child in inner.values() for each in commands(child)] if inner else [command]


def test_every_command_has_the_check():
    assert all(isinstance(command, AtlasCommand) for command in commands(typer.main.get_command(app)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "doctor --gpu t4 --driver 535 --driver=580",
            "--driver takes one value, but was given '535' and '580'",
        ),
        ("timing import -o a.npz -ob.npz", "takes one value, but was given 'a.npz' and 'b.npz'"),
    ],
)
def test_two_values_are_a_usage_error(arguments, message):
    assert atlas_json(*arguments.split(), status=2)["error"]["message"].endswith(message)


def test_the_same_value_or_flag_may_be_repeated():
    atlas("doctor", "--gpu=t4", "--gpu=l4", "--driver=580", "--driver", "580", "--strict", "--strict")
