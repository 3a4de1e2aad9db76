"""Whole environments, container images and dependencies."""

import json
import venv

import pytest

from atlas_cli import api
from tests.support.command import atlas, atlas_json
from tests.support.gpu_code import library, unit, write

OLD, NEW = library(unit(["sm_70", "sm_80"])), library(unit(["sm_80"]))
SITE = "lib/python3.12/site-packages"


def install(site, name, files, *requires):
    for path, content in files.items():
        write(site / path, content)
    info = site / f"{name.replace('-', '_')}-1.0.dist-info"
    lines = [f"Name: {name}", *(f"Requires-Dist: {each}" for each in requires), "", "Requires-Dist: prose"]
    write(info / "METADATA", "\r\n".join(lines).encode())
    write(info / "RECORD", "".join(f"{path},,\n" for path in files).encode())
    return info


def populate(site):
    requires = 'plugin[libs]>=1; extra == "cuda12"', 'other; extra == "test"'
    install(site, "front", {"front/__init__.py": b"raise SystemExit('imported')"}, *requires)
    install(site, "plugin", {"plugin/_c.so": OLD}, "front", "Nvidia_DNN; extra == 'libs'")
    install(site, "nvidia-dnn", {"nvidia/libdnn.so": NEW})
    install(site, "nvidia-blas", {"nvidia/libblas.so": OLD})
    install(site, "other", {"other/_c.so": NEW})
    install(site, "cpu", {"cpu/_c.so": library()}, "absent", 'windows; os_name == "nt"')


def verdicts(*options, status):
    document = atlas_json("doctor", "--gpu", "v100", *options, status=status)
    return [(one["name"], one["verdict"]) for one in document["machines"][0]["gpus"][0]["packages"]]


@pytest.mark.parametrize(("option", "given"), [("--env", ""), ("--env", "bin/python"), ("--binary", "")])
def test_every_package_of_another_environment_is_judged_worst_first(tmp_path, option, given):
    venv.create(tmp_path, symlinks=True)
    populate(next(tmp_path.glob("lib/*/site-packages")))
    assert verdicts(option, tmp_path / given, status=1) == [
        ("nvidia-dnn 1.0", "cannot_run"),
        ("other 1.0", "cannot_run"),
        ("nvidia-blas 1.0", "runs"),
        ("plugin 1.0", "runs"),
    ]


def test_packages_are_left_out_by_name(tmp_path):
    populate(tmp_path / SITE)
    text = atlas("doctor", "--env", tmp_path, "--gpu=v100", "--exclude=Nvidia_dnn", "--exclude=oth*").stdout
    assert [line.split()[0] for line in text.partition("worst first")[2].splitlines()[2:4]] == [
        "nvidia-blas",
        "plugin",
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--package=front", "--dependencies"], {"plugin 1.0", "nvidia-dnn 1.0"}),
        (["--package=front[test]", "--dependencies"], {"plugin 1.0", "nvidia-dnn 1.0", "other 1.0"}),
        (["--package=front", "--package=plugin"], {"plugin 1.0"}),
    ],
)
def test_dependencies_are_followed_and_pure_python_fails_no_gate(tmp_path, options, expected):
    populate(tmp_path / SITE)
    found = verdicts("--env", tmp_path, *options, status=int(len(expected) > 1))
    assert {name for name, _ in found} == expected


@pytest.mark.parametrize(
    ("requires", "links", "files", "expected"),
    [
        ("Sparse_Lt (== 1.0); os_name == 'posix'", ["libsparse.so.0"], {"nv/__init__.py": b""}, "A0157"),
        ("sparse-lt>=1.0", ["libsparse.so.0"], {}, "A0101"),
        ("sparse-lt==0.9", ["libsparse.so.0"], {}, "A0101"),
        ("sparse-lt==1.0", [], {}, "A0101"),
        ("sparse-lt==1.0", ["libsparse.so.0"], {"nv/tensor.py": b""}, "A0101"),
    ],
)
def test_a_library_that_is_pinned_and_linked_counts_as_bundled(tmp_path, requires, links, files, expected):
    main = library(unit(["sm_70", "sm_80"]), links=links)
    install(tmp_path / SITE, "front", {"front/_c.so": main}, requires)
    install(tmp_path / SITE, "sparse-lt", {"nv/libsparse.so.0": NEW} | files)
    result = api.run_doctor(env=tmp_path, gpu="v100")
    assert [finding.code for finding in (*result.errors, *result.warnings)] == [expected]
    assert not api.run_doctor(env=tmp_path, package="sparse-lt", gpu="v100").ok


@pytest.mark.parametrize(
    ("oldest", "loading", "requires", "expected"),
    [
        ("sm_70", 21, "sparse-lt==1.0", "A0151"),
        ("sm_70", 20, "sparse-lt==1.0", "A0130"),
        ("sm_80", 21, "sparse-lt==1.0", "A0130"),
        ("sm_70", 21, "sparse-lt>=1.0", "A0130"),
    ],
)
def test_an_optional_dependency_may_lose_a_few_units(tmp_path, oldest, loading, requires, expected):
    main = library(unit([oldest, "sm_90"]), links=["libsparse.so.0"])
    units = [unit(["sm_80", "sm_90"])] * loading + [unit(["sm_80"], ["sm_80"], ptx_version="8.7")]
    install(tmp_path / SITE, "front", {"front/_c.so": main}, requires)
    install(tmp_path / SITE, "sparse-lt", {"nv/libsparse.so.0": library(*units)})
    result = api.run_doctor(env=tmp_path, gpu="h100@550")
    (finding,) = (*result.errors, *result.warnings)
    assert finding.code == expected and "install driver 570" in finding.hint


def test_no_gpu_code_at_all_is_no_pass_and_a_missing_dependency_is_named(tmp_path):
    populate(tmp_path / SITE)
    assert [error.code for error in api.run_doctor(env=tmp_path, package="front", gpu="t4").errors] == [
        "A0132"
    ]
    (warning,) = api.run_doctor(env=tmp_path, package="cpu", dependencies=True, gpu="t4").warnings
    assert (warning.code, warning.message.rpartition(": ")[2]) == ("A0159", "absent")


def test_an_editable_install_and_an_inherited_site_are_found(tmp_path):
    info = install(tmp_path / "venv" / SITE, "fast-ops", {"fast_ops.pth": b""})
    origin = {"url": (tmp_path / "my project").as_uri(), "dir_info": {"editable": True}}
    write(info / "direct_url.json", json.dumps(origin).encode())
    write(tmp_path / "my project/src/fast_ops/_c.so", NEW)
    install(tmp_path / "base" / SITE, "plugin", {"plugin/_c.so": OLD})
    write(
        tmp_path / "venv/pyvenv.cfg",
        f"home = {tmp_path}/base/bin\ninclude-system-site-packages = true".encode(),
    )
    assert verdicts("--env", tmp_path / "venv", status=1) == [
        ("fast-ops 1.0", "cannot_run"),
        ("plugin 1.0", "runs"),
    ]


def test_links_in_an_image_resolve_inside_it(tmp_path):
    root, outside = tmp_path / "root", write(tmp_path / "host/libk.so", NEW)
    install(root / "opt" / SITE, "plugin", {"plugin/_c.so": b""})
    write(root / outside.relative_to("/"), OLD)
    write(root / "proc/libk.so", NEW)
    (root / "opt" / SITE / "plugin/_c.so").unlink()
    links = {f"opt/{SITE}/plugin/_c.so": outside, "folder": outside.parent, "up": "../host", "loop": "/loop"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    assert verdicts("--image", root, status=0) == [("plugin 1.0", "runs")]
    assert verdicts("--image", root, "--package", "plugin", status=0) == [("plugin 1.0", "runs")]


def test_an_image_keeps_environments_and_system_libraries_apart(tmp_path):
    install(tmp_path / "a" / SITE, "plugin", {"plugin/_c.so": OLD})
    install(tmp_path / "b" / SITE, "plugin", {"plugin/_c.so": NEW})
    write(tmp_path / "usr/lib/libwide.so.1", OLD)
    write(tmp_path / "usr/lib/libnarrow.so.1", NEW)
    failing = [name for name, verdict in verdicts("--image", tmp_path, status=1) if verdict == "cannot_run"]
    assert failing == [f"plugin 1.0 in b/{SITE}", "usr/lib/libnarrow.so"]


def test_what_no_program_loads_is_left_out_of_an_image(tmp_path):
    install(tmp_path / SITE, "plugin", {"plugin/_c.so": OLD, "plugin/libstatic.a": NEW})
    for unused in ("conda/pkgs/dnn/libdnn.so", "root/.cache/uv/dnn/libdnn.so", "usr/lib/libdevice.a"):
        write(tmp_path / unused, NEW)
    write(tmp_path / "conda/conda-meta/history", b"")
    write(tmp_path / "usr/lib/libcuda.so.580.65.06", b"")
    (tmp_path / "usr/lib/libcuda.so").symlink_to("libcuda.so.1")
    assert api.run_doctor(image=tmp_path, gpu="v100", strict=True).ok
    write(tmp_path / "conda/envs/other/lib/libdnn.so", NEW)
    assert not api.run_doctor(image=tmp_path, gpu="v100").ok


@pytest.mark.parametrize("given", ["", "bin/python"])
def test_a_conda_environment_has_its_lib_and_not_its_neighbours(tmp_path, given):
    venv.create(tmp_path, symlinks=True)
    install(next(tmp_path.glob("lib/*/site-packages")), "plugin", {"plugin/_c.so": OLD})
    write(tmp_path / "conda-meta/history", b"")
    for name in ("lib/libdnn.so.9", "pkgs/old/libold.so", "envs/other/lib/libother.so"):
        write(tmp_path / name, NEW)
    found = verdicts("--env", tmp_path / given, status=1)
    assert [(name.removeprefix("lib/"), verdict) for name, verdict in found] == [
        ("libdnn.so", "cannot_run"),
        ("plugin 1.0", "runs"),
    ]


def test_the_first_folder_of_a_safe_path_is_judged(tmp_path, monkeypatch):
    venv.create(tmp_path / "venv", symlinks=True)
    install(tmp_path / "extra", "plugin", {"plugin/_c.so": OLD})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "extra"))
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    assert api.run_doctor(env=tmp_path / "venv/bin/python", gpu="v100").ok


def test_a_library_that_a_package_lists_and_lacks_is_named(tmp_path):
    install(tmp_path / SITE, "plugin", {"plugin/_c.so": OLD, "plugin/libmain.so": NEW, "plugin/a.txt": b""})
    for name in ("libmain.so", "a.txt"):
        (tmp_path / SITE / "plugin" / name).unlink()
    (warning,) = api.run_doctor(env=tmp_path, gpu="v100").warnings
    assert (warning.code, warning.message.rpartition(": ")[2]) == ("A0159", "plugin/libmain.so")
    assert not api.run_doctor(env=tmp_path, gpu="v100", exclude="libmain.so").warnings


def test_a_damaged_file_is_a_finding_and_the_scan_goes_on(tmp_path):
    install(tmp_path / SITE, "broken", {"broken/_c.so": OLD[:100]})
    install(tmp_path / SITE, "plugin", {"plugin/_c.so": OLD})
    document = atlas_json("doctor", "--env", tmp_path, "--gpu=v100", "--gpu=h100", status=1)
    assert [finding["code"] for finding in document["findings"]] == ["A0101", "A0140"]
    assert [gpu["verdict"] for gpu in document["machines"][0]["gpus"]] == ["unknown", "cannot_run"]
    assert api.run_doctor(env=tmp_path, gpu="v100", exclude="broken").ok


def test_a_package_with_a_damaged_file_does_not_pass_on_its_other_libraries(tmp_path):
    install(tmp_path / SITE, "plugin", {"plugin/_c.so": OLD})
    install(tmp_path / SITE, "vision", {"vision/_c.so": OLD[:100], "vision.libs/libjpeg.so": OLD})
    assert verdicts("--env", tmp_path, status=3) == [("vision 1.0", "unknown"), ("plugin 1.0", "runs")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"env": "absent"}, "no such folder or program"),
        ({"env": "true"}, "does not answer as a Python"),
        ({"image": __file__}, "no such folder"),
        ({"env": ".", "image": "."}, "does not go with"),
        ({"dependencies": True}, "follows those of --package"),
        ({"exclude": "x"}, "choose among"),
    ],
)
def test_a_wrong_environment_is_named(options, words):
    with pytest.raises(api.AtlasError, match=words):
        api.run_doctor(gpu="t4", **options)
