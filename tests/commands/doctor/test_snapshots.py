"""Judging machines by the JSON that doctor printed on them."""

import json
import random
from pathlib import Path

import pytest
from rich.console import Console

from atlas_cli.core.errors import AtlasError
from atlas_cli.render.doctor.report import doctor_report
from atlas_cli.workflows.doctor.run import DoctorRequest, examine
from tests.support.command import atlas, atlas_json
from tests.support.driver import Gpu
from tests.support.gpu_code import library, unit, write

FIRST_SCHEMA = Path(__file__).with_name("snapshot_schema_1.json")


def diagnosis(*paths, **options):
    return examine(DoctorRequest(snapshots=paths, **options))


def test_a_snapshot_is_judged_as_its_machine_is(driver, tmp_path):
    path = write(tmp_path / "libk.so", library(unit(["sm_50"])))
    snapshot = write(tmp_path / "machine.json", atlas("doctor", "--json", env=driver.env).stdout.encode())
    there = atlas_json("doctor", "--binary", path, env=driver.env, status=1)
    assert atlas_json("doctor", "--binary", path, "--snapshot", snapshot, status=1) == there


def test_a_fleet_names_each_machine_at_fault(standin, tmp_path):
    broken = atlas("doctor", "--json", env=standin(fail={"cuInit": 802}).env, status=1).stdout
    newer = atlas("doctor", "--json", env=standin(Gpu("10.0", "B200", 148)).env).stdout
    files = [
        FIRST_SCHEMA,
        write(tmp_path / "a.json", broken.encode()),
        write(tmp_path / "b.json", newer.encode()),
    ]
    options = [word for file in files for word in ("--snapshot", file)]
    document = atlas_json("doctor", "--target", "hopper", *options, status=1)
    assert [machine["ok"] for machine in document["machines"]] == [True, False, False]
    host = json.loads(newer)["machines"][0]["host"]
    assert [(f["code"], f["message"].partition(": ")[0]) for f in document["findings"]] == [
        ("A0150", "node1"),
        ("A0115", f"{host} ({files[1]})"),
        ("A0101", f"{host} ({files[2]})"),
    ]


def test_the_first_schema_keeps_every_field():
    (written,) = json.loads(FIRST_SCHEMA.read_text())["machines"]
    (read,) = atlas_json("doctor", "--snapshot", FIRST_SCHEMA)["machines"]
    assert written["gpus"][0].items() <= read["gpus"][0].items()
    assert written["driver"].items() <= read["driver"].items()
    assert (read["host"], read["nvrtc"]) == (written["host"], written["nvrtc"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_snapshot_reads_as_windows_saves_it(tmp_path, encoding):
    path = write(tmp_path / "s.json", FIRST_SCHEMA.read_text().replace("\n", "\r\n").encode(encoding))
    assert diagnosis(path) == diagnosis(FIRST_SCHEMA)


def test_a_gpu_that_the_snapshot_left_out_is_not_passed(tmp_path):
    text = FIRST_SCHEMA.read_text().replace('"device_count": 1', '"device_count": 2')
    findings = diagnosis(write(tmp_path / "s.json", text.encode()), device=1, expect_gpus=1).findings
    assert [finding.cause.code for finding in findings] == ["A0156", "A0121"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"schema": 1', '"schema": 2', "schema 2 is newer"),
        ('"doctor"', '"plan"', "not the output of"),
        ('"machines"', '"other"', "it has no machine"),
        ('"gpus"', '"other"', r"machines\[0\].gpus is empty"),
        ("114", '"114"', r"machines\[0\].gpus\[0\].sm_count is not of type int"),
        ('"capability": "9.0"', '"capability": "nine"', "capability is not a version"),
        ("85017493504", "9" * 400, "out of range"),
        ("null", "[" * 100_000, "not JSON"),
        ("}\n  ]\n}", "", "not JSON"),
    ],
    ids=range(9),
)
def test_a_bad_snapshot_is_refused_with_its_place(tmp_path, old, new, words):
    path = write(tmp_path / "s.json", FIRST_SCHEMA.read_text().replace(old, new).encode())
    with pytest.raises(AtlasError, match=words) as caught:
        diagnosis(path)
    assert (caught.value.code, caught.value.message.startswith(str(path))) == ("A0143", True)


def test_any_damage_ends_in_a_report_or_a_coded_error(tmp_path, rounds=200):
    generator, outcomes, console = random.Random(1), set(), Console(quiet=True)
    values = [
        None,
        True,
        0,
        -1,
        100,
        803,
        804,
        2**62,
        1e999,
        "",
        "0.0",
        "999.99",
        "[b]\ud800",
        [],
        [[]],
        [{}],
        {},
    ]
    for _ in range(rounds):
        document = json.loads(FIRST_SCHEMA.read_text())
        machine = document["machines"][0]
        places = [document, machine, machine["driver"], machine["nvrtc"], *machine["gpus"] * 2]
        for place in generator.sample(places, generator.randint(1, 2)):
            place[generator.choice(list(place))] = generator.choice(values)
        try:
            path = write(tmp_path / "s.json", json.dumps(document).encode())
            report = doctor_report(diagnosis(path, target="hopper"))
            console.print(*report.text(), json.dumps(report.fields(), allow_nan=False))
            outcomes.add("report")
        except AtlasError as error:
            outcomes.add(error.code)
    assert outcomes == {"report", "A0143"}


def test_too_many_machines_are_refused(tmp_path):
    document = {"schema": 1, "command": "doctor", "machines": [{}] * 20_001}
    with pytest.raises(AtlasError, match="than the limit of 20,000"):
        diagnosis(write(tmp_path / "s.json", json.dumps(document).encode()))
