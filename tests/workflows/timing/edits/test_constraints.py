"""Which edits make a design run its constraint files again."""

import pytest

from atlas_cli import api
from tests.support.circuits import write

CIRCUIT = "DFF a clk in q; DRV g q n; DFF b clk n r; BUF o r out"


def reconnect(design):
    design.disconnect("b/CK")
    design.connect("b/CK", "clk")


EDITS = {
    "swap": lambda design: design.swap_cell("g", "DRV2"),
    "buffer": lambda design: design.insert_buffer("n", "BUF"),
    "register": lambda design: design.make_instance("c", "DFF"),
    "connection": reconnect,
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("query", "reading_edits"),
    [
        ("get_cells -filter {ref_name =~ DFF*}", {"register"}),
        ("get_cells -filter {ref_name =~ DRV*}", set()),
        ("get_cells -filter {ref_name != DRV2}", {"swap", "buffer", "register"}),
        ("get_cells -filter {ref_name == DFF && name == a}", set(EDITS)),
        ("all_registers", {"register"}),
        ("all_registers -clock clk", {"register", "connection"}),
    ],
)
def test_only_an_edit_that_could_change_a_query_needs_the_files(tcl, tmp_path, query, reading_edits, edit):
    files = write(tmp_path, CIRCUIT, f"create_clock -period 10 clk; set chosen [{query}]")
    with api.load_design(**files) as design:
        design.worst_slack()
        files["sdc"].unlink()
        try:
            EDITS[edit](design)
            design.worst_slack()
        except api.AtlasError as error:
            assert (edit in reading_edits, "top.sdc" in error.message) == (True, True)
        else:
            assert edit not in reading_edits
