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
    return [line for extra in project["project"]["optional-dependencies"].values() for line in extra]


if __name__ == "__main__":
    print(*requirements(sys.argv[1]), sep="\n")
