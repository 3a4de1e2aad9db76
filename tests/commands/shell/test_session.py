"""The shell as a program and as a Tcl: options, exit codes, errors, output and the prompt."""

import gzip
import os
import pty
import signal
import subprocess

import pytest

from tests.support.command import atlas, atlas_json
from tests.support.shell import CONSTRAINTS, LINK, STA, run, sta, timed, write_design

pytestmark = pytest.mark.usefixtures("tcl")


def test_a_link_named_sta_takes_opensta_s_options(tmp_path):
    (tmp_path / "sta").symlink_to(STA)
    assert subprocess.check_output([tmp_path / "sta", "-version"]) == b"3.1.0\n"
    write_design(tmp_path)
    (tmp_path / ".sta").write_text("puts init")
    (tmp_path / "run.tcl").write_text(f"{LINK}{CONSTRAINTS}puts a…; report_worst_slack; puts b; exec true")
    banner, rest = sta(tmp_path, "-exit", "run.tcl").split("\n", 1)
    assert banner.startswith("Atlas ") and rest == "init\na…\nworst slack max 6.30\nb\n"
    quiet = sta(tmp_path, "-no_init", "-no_splash", "-threads", "2", "run.tcl", "-exit", env={"LC_ALL": "C"})
    assert quiet == "a…\nworst slack max 6.30\nb\n"


def test_the_usage_names_the_program_that_was_run(tmp_path):
    (tmp_path / "sta").symlink_to(STA)
    assert sta(tmp_path, "-help").startswith("Usage: atlas-sta [OPTIONS] [SCRIPT]\n")
    assert subprocess.check_output([tmp_path / "sta", "-help"]).startswith(b"Usage: sta [OPTIONS]")
    assert atlas("timing", "shell", "-help").stdout.startswith("Usage: atlas timing shell [OPTIONS]")
    assert "see `atlas-sta --help`" in sta(tmp_path, "-threads", "many", status=2)


def test_a_gpu_gives_the_same_reports_and_nothing_falls_back(driver, tmp_path):
    write_design(tmp_path)
    script = "report_checks -digits 15; replace_cell s BUF; report_worst_slack -digits 15; report_clock_skew"
    (tmp_path / "run.tcl").write_text(LINK + CONSTRAINTS + script)
    on_gpu = sta(tmp_path, "-no_splash", "-exit", "run.tcl", env=driver.env | {"ATLAS_STA_BACKEND": "cuda"})
    assert on_gpu == sta(tmp_path, "-no_splash", "-exit", "run.tcl") and "slack max 7.5" in on_gpu
    hidden = driver.env | {"CUDA_VISIBLE_DEVICES": ""}
    assert "A0501" in sta(tmp_path, "--backend", "cuda", "-exit", "run.tcl", env=hidden, status=1)


def test_standard_input_follows_the_script_and_an_error_is_not_forgotten(tmp_path):
    (tmp_path / "run.tcl").write_text("set a 1\nnonsense\nputs skipped")
    text = sta(tmp_path, "-no_splash", "run.tcl", stdin="if 1 {\nputs $a\n}\n", status=1)
    assert text.startswith("Error A0831: run.tcl:2: invalid command name 'nonsense'") and text.endswith(
        "\n1\n"
    )


def test_json_holds_the_output_and_the_error(tmp_path):
    (tmp_path / "run.tcl").write_text("puts hello\nerror boom")
    document = atlas_json("timing", "shell", tmp_path / "run.tcl", status=3)
    assert document["output"].startswith("hello\nError") and document["status"] == 1
    assert document["error"]["message"].endswith("run.tcl:2: boom")


def test_exit_passes_every_catch_and_writes_out_open_files(tmp_path):
    (tmp_path / "inner.sdc").write_text("catch {exit 7}\nputs inner")
    script = "puts [open kept w] text; puts -nonewline before; catch {read_sdc inner.sdc}; puts after"
    assert run(tmp_path, script, status=7) == "before"
    assert (tmp_path / "kept").read_text() == "text\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("\n\nexpr {1 / 0}", "Error: run.tcl:3: divide by zero"),
        ("source other.tcl", "other.tcl:2: no"),
        ("read_sdc other.tcl", "Error: other.tcl:2: no"),
        ("read_sdc run.tcl", "nested more than 64 deep"),
        ("if 1 {", "Error: run.tcl:1: missing close-brace"),
        ("break", "outside a loop"),
        ('error "a\\0b"', "Error: run.tcl:1: a\0b"),
        ('error "a\\ud800"', "Error: run.tcl:1: a?"),
        ("report_tns", "A0832: run.tcl:1: report_tns: no design has been linked"),
        ("create_clock -period 1 clk", "no design has been linked"),
        ("read_liberty missing.lib", "A0002: run.tcl:1: read_liberty: missing.lib: No such file"),
        ("read_sdf a.sdf", "read_sdf is not supported"),
        ("report_tns -sideways", "the option '-sideways' is not supported"),
        ("report_ -min", "'report_' could be"),
        ("set sta_pocv_enabled 1", "sta_pocv_enabled"),
        ("report_units > nowhere/units.rpt", "nowhere/units.rpt: No such file"),
    ],
)
def test_an_error_names_its_place_and_ends_the_script(tmp_path, script, message):
    (tmp_path / "other.tcl").write_text("set a 1\nerror no\n")
    text = run(tmp_path, f"{script}\nputs reached", status=1)
    assert text.startswith("Error") and message in text and "reached" not in text


def test_current_design_may_choose_the_top_before_linking(tmp_path):
    write_design(tmp_path, "module one (a); input a; endmodule module two (b); input b; endmodule")
    script = "read_liberty round.lib; read_verilog top.v; current_design one; link\n"
    assert run(tmp_path, script + 'puts "[current_design] [get_name [all_inputs]]"') == "one a\n"


def test_errors_can_be_caught_or_survived(tmp_path):
    assert run(tmp_path, "catch {read_verilog no.v} why; puts [string range $why 0 10]") == "Error A0002\n"
    text = run(tmp_path, "set sta_continue_on_error 1\nerror first\nputs on", status=1)
    assert text == "Error: run.tcl:2: first\non\n"


def test_a_constraint_s_warning_comes_at_once_with_its_line(tmp_path):
    (tmp_path / "more.sdc.gz").write_bytes(
        gzip.compress(b"\xef\xbb\xbfset a 1\r\nset_load 1 no[3]\r\nreturn\nboom")
    )
    text = timed(tmp_path, "read_sdc -echo more.sdc.gz; suppress_msg A0451; set_load 1 nope; set_max_area 0")
    echoed, _, warning, returned, no_effect = text.splitlines()
    assert (echoed, returned) == ("set a 1", "return")
    assert warning.startswith("Warning A0451: more.sdc.gz:2: set_load: ") and "'no[3]'" in warning
    assert no_effect.startswith("Warning A0452") and "set_max_area" in no_effect


def test_commands_and_procedures_may_be_cut_short(tmp_path):
    assert (
        timed(
            tmp_path,
            "proc log_cmd {args} {puts $args}; log_cm [format %g [worst_sl -ma]]; parray auto_index no",
        )
        == "6.3\n"
    )


def test_output_goes_to_files_variables_and_logs_in_order(tmp_path):
    script = """
    log_begin all.log
    report_tns > a.rpt; report_wns -min >>a.rpt
    with_output_to_variable text {puts one; report_tns; puts two}
    puts -nonewline [string toupper $text]
    report_wns
    log_end
    puts unlogged
    catch {report_tns -digits x > a.rpt}
    """
    logged = "ONE\nTNS MAX 0.00\nTWO\nwns max 0.00\n"
    assert timed(tmp_path, script) == f"{logged}unlogged\n"
    assert (tmp_path / "all.log").read_text() == logged
    assert (tmp_path / "a.rpt").read_text() == "tns max 0.00\nwns min 0.00\n"


def test_procedures_parse_their_options_as_in_opensta(tmp_path):
    script = """
    proc mine {args} {
        sta::parse_key_args mine args keys {-name -from} flags {-quiet}
        sta::check_argc_eq1 mine $args
        return "[lsort -stride 2 [array get keys]] [array names flags] $args"
    }
    puts [mine -from {a b} -1 -q -name x]
    puts [catch {mine -other 1}][catch {mine 1 -name}][catch {mine 1 2}]
    """
    assert run(tmp_path, script) == "-from {a b} -name x -quiet -1\n111\n"


def test_a_long_list_is_read_in_linear_time(tmp_path):
    assert run(tmp_path, "set names {\n" + "{a[1]}\n" * 100_000 + "}\nputs [llength $names]") == "100000\n"


def test_help_gives_the_options_of_every_command(tmp_path):
    text = run(tmp_path, "help; help read_sdc; help create_clock; help *")
    assert "read_sdc [-echo] [-mode VALUE] FILE\n  Run a file of constraints" in text
    assert "create_clock [-name VALUE]" in text or "create_clock [-period VALUE]" in text


def test_the_prompt_completes_continues_and_keeps_a_history(tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"HOME": str(tmp_path), "TERM": "dumb"}
    with subprocess.Popen([STA], stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as child:
        os.close(theirs)

        def answer(typed, prompt=b"% "):
            os.write(ours, typed)
            seen = b""
            while not seen.endswith(prompt):
                seen += os.read(ours, 4096)
            return seen.decode()

        answer(b"")
        answer(b"expr {6 *\n", b"> ")
        assert "42" in answer(b"7}\n")
        assert "report_worst_slack: no design has been linked" in answer(b"report_wor\t-dig\t3\n")
        os.write(ours, b"\x04")
        assert child.wait(30) == 0
    os.close(ours)
    assert "report_worst_slack -digits 3" in (tmp_path / ".atlas_sta_history").read_text()


def test_ctrl_c_ends_a_loop_in_tcl(tmp_path):
    (tmp_path / "run.tcl").write_text("puts looping; while 1 {}")
    with subprocess.Popen(
        [STA, "-no_splash", "-exit", tmp_path / "run.tcl"], stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline() == b"looping\n"
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == -signal.SIGINT
