"""Atlas installed outside the checkout: from a git URL, from a wheel, and on its oldest dependencies."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import nanobind

from tests.support.lowest import EXTRAS, check_lowest_versions

ROOT = Path(__file__).resolve().parents[1]
# With the same flags and headers, the wheel reuses the objects of `make test`, and the clone gets them from
# ccache if that is installed. Each compilation from nothing would take minutes.
AS_MAKE_BUILDS = [
    "build-dir=build",
    f"cmake.define.ATLAS_WERROR={'ON' if os.environ.get('CI') else 'OFF'}",
    f"cmake.define.nanobind_DIR={nanobind.cmake_dir()}",
]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def git_url(folder):
    """A repository with the working tree as it stands, less what git ignores."""
    run("git", "init", "-q", folder)
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    run(*git, "add", "-A", cwd=ROOT)
    run(
        *git,
        "-c",
        "user.name=test",
        "-c",
        "user.email=",
        "-c",
        "commit.gpgsign=false",
        "commit",
        "-qm",
        "All",
    )
    return f"git+{folder.as_uri()}"


def built_wheel(folder):
    options = shlex.join(["--no-build-isolation", *(f"--config-settings={each}" for each in AS_MAKE_BUILDS)])
    run("make", "wheel", f"PYTHON={sys.executable}", f"DIST={folder}", f"WHEEL_OPTIONS={options}", cwd=ROOT)
    (wheel,) = folder.iterdir()
    assert "manylinux" in wheel.name
    return wheel


def without_compiler(prefix):
    return os.environ | {"PATH": str(prefix / "bin"), "CC": "false", "CXX": "false"}


def check_installation(prefix, folder):
    python = prefix / "bin/python"
    # The demo runs all three commands with the `atlas` that lies beside this Python.
    shown = run(python, ROOT / "examples/demo.py", folder, cwd=prefix, env=without_compiler(prefix))
    assert [text for text in ("sm_90a", "bfp8", "worst slack") if text not in shown] == []

    script = "from atlas_cli.workflows.files import kernels_dir; print(kernels_dir())"
    kernels = Path(run(python, "-c", script, cwd=prefix).strip())
    assert kernels.is_relative_to(prefix)
    shipped = {
        **{path: kernels / path.relative_to(ROOT / "kernels") for path in (ROOT / "kernels").rglob("*.*")},
        **{path: prefix / "share/man/man1" / path.name for path in (ROOT / "man").iterdir()},
    }
    for program in "atlas", "atlas-sta":
        for place in "bash-completion/completions/", "zsh/site-functions/_", "fish/vendor_completions.d/":
            copy = prefix / f"share/{place}{program}{'.fish' if 'fish' in place else ''}"
            shipped[ROOT / "completions" / copy.name] = copy
    assert [source for source, copy in shipped.items() if source.read_bytes() != copy.read_bytes()] == []


def test_all_three_commands_work_from_a_git_url_and_from_a_wheel(tmp_path, standin):
    """One test, so that all share one wheel and one environment. Only the last installation has extras."""
    prefix = tmp_path / "prefix"
    run(sys.executable, "-m", "venv", "--without-pip", prefix)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", prefix / "bin/python"]
    settings = [f"--config-settings={setting}" for setting in AS_MAKE_BUILDS]
    clone_here = os.environ | {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    for name, source, env in ("wheel", built_wheel, without_compiler(prefix)), ("git", git_url, clone_here):
        run(*pip, "install", "--no-compile", *settings, source(tmp_path / name), env=env)
        check_installation(prefix, tmp_path / f"{name}-demo")
        run(*pip, "uninstall", "-y", "atlas-cli")
        assert not (prefix / "bin/atlas").exists()

    (wheel,), lowest = (tmp_path / "wheel").iterdir(), tmp_path / "lowest.txt"
    lowest.write_text(run(sys.executable, "tools/requirements.py", "lowest", cwd=ROOT))
    run(*pip, "install", "--no-compile", "--constraint", lowest, f"{wheel}[{','.join(EXTRAS)}]")
    check_lowest_versions(prefix, tmp_path / "lowest", standin)
