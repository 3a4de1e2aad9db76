"""Running a command on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress


def on_terminal(command, columns=80):
    """What the command sends to a terminal of that width, from stdout and stderr together."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "NO_COLOR")}
    environment["TERM"] = "xterm-256color"
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(list(map(str, command)), env=environment, **streams):
        os.close(theirs)
        sent = b""
        with suppress(OSError):  # Linux's way of saying that the other side has closed
            while chunk := os.read(ours, 65536):
                sent += chunk
    os.close(ours)
    return sent.decode().replace("\r\n", "\n")


def without_styles(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)
