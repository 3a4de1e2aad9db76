"""The generated files are up to date, and the real man and shells accept them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from atlas_cli.core.errors import WarningCode
from tests.conftest import lacking
from tools.generate import FOLDERS, ROOT, generated_files
from tools.generate.commands import programs
from tools.generate.diagnostics import diagnostics_page, listed_codes
from tools.generate.example import fresh_import, reports_the_same

COMMANDS = [command for program in programs() for command in program.walk()]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: "-".join(command.words))

BASH = """
source "$1"; read -ra COMP_WORDS <<< "$2"; [[ $2 == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMP_LINE=$2; COMP_POINT=${#2}
_shtab_${COMP_WORDS[0]/-/_}; printf '%s\n' "${COMPREPLY[@]}"
"""
# zsh completes only in its line editor, so a second one runs on a terminal and says what it would offer.
ZSH = r"""
zmodload zsh/zpty; zpty inner zsh -f -i
zpty -w inner "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w inner 'compadd() {
  if [[ ${@[1,(i)(-|--)]} == *-(O|A|D)\ * ]] { builtin compadd "$@"; return }
  local -a found; builtin compadd -A found "$@"; print -l -- "" "OFFER "${^found} }'
zpty -w inner 'finish() { print -l "" FIN${:-}ISHED }; comppostfuncs=(finish); print RE${:-}ADY'
zpty -r inner text '*READY*'; zpty -w -n inner "$2"$'\t'; zpty -r inner text '*FINISHED*'; zpty -d inner
print -r -- $text | tr -d '\r' | sed -n 's/^OFFER //p'
"""


def run(program, *arguments, **options):
    if not shutil.which(program):
        lacking(f"{program} is not installed")
    return subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, timeout=60, check=True, **options
    )


def offered(shell, line, folder):
    scripts, program = ROOT / "completions", line.split()[0]
    arguments = {
        "bash": ["-c", BASH, "bash", scripts / program, line],
        "zsh": ["-f", "-c", ZSH, "zsh", scripts, line],
        "fish": ["-N", "-c", "source $argv[1]; complete -C $argv[2]", scripts / f"{program}.fish", line],
    }[shell]
    lines = run(shell, *arguments, cwd=folder, env=os.environ | {"HOME": str(folder)}).stdout.splitlines()
    return {line.split("\t")[0] for line in lines if line}


def test_nothing_has_drifted():
    present = {path: path.read_text() for folder in FOLDERS for path in (ROOT / folder).iterdir()}
    present[ROOT / "docs/diagnostics.md"] = (ROOT / "docs/diagnostics.md").read_text()
    fresh = generated_files()
    stale = sorted(path.name for path in {*present, *fresh} if present.get(path) != fresh.get(path))
    assert stale == [], "run `make generated`"


def test_the_example_problem_reports_what_a_fresh_import_does(tcl, tmp_path):
    assert reports_the_same(fresh_import(tmp_path)), "run `make generated`"


@each_command
def test_a_man_page_has_every_option_with_examples_and_exit_codes(command):
    page = ROOT / "man" / f"{'-'.join(command.words)}.1"
    shown = run("man", "--warnings", "-l", page, env=os.environ | {"MANWIDTH": "80", "LC_ALL": "C.UTF-8"})
    assert shown.stderr == ""
    flags = [flag for param in command.context.command.params for flag in param.opts if flag[0] == "-"]
    assert [flag for flag in flags if flag not in shown.stdout] == []
    assert re.search(r"(?ms)^EXAMPLES\n.*atlas .*^EXIT STATUS\n", shown.stdout)


@each_command
def test_the_help_fits_80_columns(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert [line for line in command.context.get_help().splitlines() if len(line) > 80] == []


@each_command
def test_the_examples_of_the_help_are_accepted(command):
    lines = re.findall(r"(?m)^ +(?:\w+=\S+ )*(atlas(?:-sta)? [^|>#\n]*)", command.epilog.replace("\\\n", " "))
    assert lines
    for words in map(shlex.split, lines):
        named = [other for other in COMMANDS if words[: len(other.words)] == other.words][-1]
        assert not named.children
        named.context.command.make_context(named.words[-1], words[len(named.words) :])


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_commands_options_choices_and_files(shell, tmp_path):
    (tmp_path / "chip.npz").touch()
    assert offered(shell, "atlas ti", tmp_path) == {"timing"}
    assert offered(shell, "atlas timing run --end", tmp_path) == {"--endpoints"}
    assert offered(shell, "atlas timing run --backend ", tmp_path) == {"cpu", "cuda", "gpu"}
    assert offered(shell, "atlas doctor --target h", tmp_path) == {"hopper"}
    assert offered(shell, "atlas timing run ch", tmp_path) == {"chip.npz"}
    assert offered(shell, "atlas timing run --out ch", tmp_path) == {"chip.npz"}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize("command", ["atlas-sta", "atlas timing shell"])
def test_a_shell_completes_the_one_dash_options_of_opensta(shell, command, tmp_path):
    (tmp_path / "signoff.tcl").touch()
    assert offered(shell, f"{command} -no", tmp_path) == {"-no_init", "-no_splash"}
    assert offered(shell, f"{command} --backend c", tmp_path) == {"cpu", "cuda"}
    assert offered(shell, f"{command} -exit si", tmp_path) == {"signoff.tcl"}


def test_a_code_with_two_meanings_is_refused():
    with pytest.raises(ValueError, match="A0001 has several meanings"):
        diagnostics_page([*listed_codes(), WarningCode("A0001", "Something else")])
