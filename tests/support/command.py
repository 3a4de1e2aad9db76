"""Running the real command, as a user would."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "atlas_cli"]


def atlas(*arguments, status=0, env=None, **options):
    """Run `atlas`, require that exit status, and return the finished process."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=300,
        **options,
    )
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr or "--debug" in arguments
    return done


def atlas_json(*arguments, **options):
    """Run `atlas ... --json` and return its document."""
    return json.loads(atlas(*arguments, "--json", **options).stdout)
