"""Binaries from NVIDIA's own tools and wheels, with cuobjdump as the reference."""

import subprocess
import zipfile

import pytest

from atlas_cli import api
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Version
from tests.support.command import atlas_json
from tests.support.gpu_code import TOOLKIT, cuobjdump_listing, libraries, library, listing, tool, write
from tests.support.mutation import byte_mutants

SOURCE = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }\nint main() { twice<<<1, 1>>>(0); }\n"
CODES = {"80": "[sm_80,compute_80]", "90a": "sm_90a", "100f": "[sm_100f,compute_100f]"}
PTX = ".version 8.8\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n"
KERNEL, TABLE = ".visible .entry nothing() { ret; }\n", ".global .u32 table[1024] = {1, 2, 3};\n"
LONG_NAME = "a_member_whose_name_needs_the_table.o"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "k.cu").write_text(SOURCE)
    (folder / "k.ptx").write_text(PTX)

    def nvcc(*arguments):
        tool("nvcc", f"-L{TOOLKIT / 'lib'}", *arguments, cwd=folder)

    gencode = [f"-gencode=arch=compute_{arch},code={code}" for arch, code in CODES.items()]
    nvcc("-c", "-Xcompiler=-fPIC", *gencode, "k.cu", "-o", "k.o")
    nvcc("-dc", "-gencode=arch=compute_90,code=[sm_90,lto_90]", "k.cu", "-o", LONG_NAME)
    nvcc("k.o", "-o", "program")
    nvcc("-shared", "-Xfatbin=-compress-all", "k.o", "-o", "libk.so")
    nvcc(LONG_NAME, "-arch=sm_90", "-o", "linked")
    subprocess.run(["ar", "rcs", "libk.a", "k.o", LONG_NAME], cwd=folder, check=True)
    for arch in ("sm_80", "sm_90", "sm_90a", "sm_100f", "sm_103a"):
        tool("ptxas", "-lineinfo", f"-arch={arch}", "k.ptx", "-o", f"{arch}.cubin", cwd=folder)
    images = [f"--image3=kind=elf,sm={sm},file=sm_{sm}.cubin" for sm in ("80", "90a", "100f")]
    images += [f"--image3=kind=ptx,sm={sm},file=k.ptx" for sm in ("75", "80")]
    tool("fatbinary", "--create=k.fatbin", *images, cwd=folder)
    options = ["--concat", "--ident=k.cu", "--cmdline=-O2 --generate-line-info"]
    tool("fatbinary", "--create=concat.fatbin", *options, *images, cwd=folder)
    with zipfile.ZipFile(folder / "k.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(folder / "k.o", "k/k.o")
        wheel.write(folder / "sm_80.cubin", "k/k.cubin")
    return folder


@pytest.mark.parametrize(
    "name", ["k.o", LONG_NAME, "program", "libk.so", "linked", "libk.a", "k.fatbin", "concat.fatbin"]
)
def test_the_listing_is_cuobjdumps(built, name):
    assert listing(built / name) == cuobjdump_listing(built / name) != {}


@pytest.mark.parametrize("name", ["libcurand.so.10", "libcudadevrt.a"])
def test_the_listing_of_nvidias_own_libraries_is_cuobjdumps(name):
    assert listing(TOOLKIT / "lib" / name) == cuobjdump_listing(TOOLKIT / "lib" / name) != {}


def test_nvidias_wheel_is_judged_by_its_name_as_a_package():
    document = atlas_json("doctor", "--package", "nvidia-curand", "--gpu", "h100")
    (curand,) = document["binaries"][0]["libraries"]
    assert (curand["name"], curand["needs_cuda_major"]) == ("nvidia/cu13/lib/libcurand.so.10", 13)
    assert document["machines"][0]["gpus"][0]["libraries"][0]["loading"] == curand["units"] > 0


def test_curand_runs_on_the_first_driver_of_its_major_version():
    assert api.run_doctor(package="nvidia-curand", gpu="h100@580", strict=True).ok


@pytest.mark.parametrize("compression", ["none", "size"])
@pytest.mark.parametrize(
    ("sources", "errors"), [([TABLE], []), ([KERNEL], ["A0130"]), ([TABLE, KERNEL], ["A0130"])]
)
def test_a_unit_that_the_driver_refuses_fails_only_if_it_has_a_kernel(tmp_path, compression, sources, errors):
    def unit(source, arch):
        (tmp_path / "k.ptx").write_text(f".version 9.2\n.target sm_75\n.address_size 64\n{source}")
        tool("ptxas", f"-arch=sm_{arch}", "k.ptx", "-o", "k.cubin", cwd=tmp_path)
        images = [f"--image3=kind=elf,sm={arch},file=k.cubin"]
        images += ["--image3=kind=ptx,sm=75,file=k.ptx"] if arch == 75 else []
        options = ["--create=k.fatbin", "--compress-all", f"--compress-mode={compression}"]
        tool("fatbinary", *options, *images, cwd=tmp_path)
        return (tmp_path / "k.fatbin").read_bytes()

    path = write(tmp_path / "libk.so", library(unit(KERNEL, 90), *(unit(each, 75) for each in sources)))
    assert [error.code for error in api.run_doctor(binary=path, gpu="h100@580").errors] == errors


@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_90a", "sm_100f", "sm_103a"])
def test_a_loose_cubin_keeps_its_suffix_and_shows_its_toolkit(built, arch):
    assert listing(built / f"{arch}.cubin") == {("cubin", arch): 1}
    assert libraries(built / f"{arch}.cubin")[0].cuda_major == 13


def test_cuda_13_shows_even_when_the_only_cubin_is_compressed(built):
    image = "--image3=kind=elf,sm=100f,file=sm_100f.cubin"
    tool("fatbinary", "--create=packed.fatbin", "--compress-all", image, cwd=built)
    assert "compressed" in tool("cuobjdump", built / "packed.fatbin")
    assert libraries(built / "packed.fatbin")[0].cuda_major == 13


def test_ptx_from_nvcc_has_its_version(built):
    tool("cuobjdump", "--extract-ptx", "all", "k.fatbin", cwd=built)
    extracted = libraries(min(built.glob("k.*.ptx")))[0]
    assert extracted.ptx_version == libraries(built / "k.fatbin")[0].ptx_version == Version(8, 8)


@pytest.mark.parametrize("name", ["program", "libk.so"])
def test_the_empty_unit_that_nvcc_links_in_is_listed_but_not_judged(built, name):
    assert ("cubin", "sm_75") in listing(built / name)
    assert [error.code for error in api.run_doctor(binary=built / name, gpu="t4").errors] == ["A0101"]
    assert api.run_doctor(binary=built / name, gpu="rtx-5090", strict=True).ok


def test_an_archive_names_its_members(built):
    assert [unit.member for unit in libraries(built / "libk.a")[0].units] == ["k.o", LONG_NAME]


def test_an_archive_cut_between_members_is_refused(built, tmp_path):
    content = (built / "libk.a").read_bytes()
    cut = content.rindex(b"\x7fELF\x02\x01\x01\x00") - 60
    with pytest.raises(AtlasError, match="truncated or damaged"):
        libraries(write(tmp_path / "cut.a", content[:cut]))


SMALL = ["k.o", "libk.a", "k.fatbin", "concat.fatbin", "sm_90a.cubin", "sm_100f.cubin", "k.whl"]


@pytest.mark.parametrize("name", [*SMALL, "libk.so"])
def test_every_truncation_is_refused(built, tmp_path, name):
    content = (built / name).read_bytes()
    sizes = {*range(20), *range(20, len(content), len(content) // 50), len(content) - 2}
    for size in sizes - {len("!<arch>\n")}:  # which is a whole archive, though an empty one
        with pytest.raises(AtlasError, match="truncated or damaged"):
            libraries(write(tmp_path / name, content[:size]))


@pytest.mark.parametrize("name", [*SMALL, "k.ptx"])
def test_any_damage_ends_in_a_verdict_or_a_coded_error(built, tmp_path, name, rounds=150):
    content, outcomes = (built / name).read_bytes(), set()
    # Headers lie at the two ends and after each magic.
    anchors = [0, -1500, *map(content.find, (b"\x50\xed\x55\xba", b"\x7fELF", b"PK\1"))]
    for mutant in byte_mutants(content, rounds, name, anchors):
        try:
            api.run_doctor(binary=write(tmp_path / name, mutant), gpu="b300", driver="13.0")
            outcomes.add("verdict")
        except AtlasError as error:
            outcomes.add(error.kind)
    assert outcomes == {"verdict", "INPUT_REJECTED"}
