"""Print one group of requirements for pip, so that the Makefile repeats nothing from pyproject.toml."""

import sys
import tomllib
from pathlib import Path


def requirements(group: str) -> list[str]:
    if group == "backend":  # CMake and Ninja, where the machine lacks them
        from scikit_build_core.build import get_requires_for_build_editable

        return get_requires_for_build_editable()
    project = tomllib.loads(Path("pyproject.toml").read_text())
    if group == "build":
        return list(project["build-system"]["requires"])
    if group in project["dependency-groups"]:
        return list(project["dependency-groups"][group])
    extras = project["project"]["optional-dependencies"]
    if group == "lowest":  # constraints, under which an installation has CUDA 12
        lines = [*project["project"]["dependencies"], *extras["cuda12"], *extras["cluster"]]
        return [line.replace(">=", "==") for line in lines]
    return [line for name, extra in extras.items() if name != "cuda12" for line in extra]


if __name__ == "__main__":
    print(*requirements(sys.argv[1]), sep="\n")
