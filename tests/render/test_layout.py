import random

from rich.text import Text

from atlas_cli.render import terminal
from atlas_cli.render.layout import BLANK, Column, Styled, bar, facts, heading, table


def test_a_pipe_gets_the_same_text_with_and_without_rich():
    generator = random.Random(1)
    cells = [
        "",
        "7",
        "a b",
        "3 µs",
        "né",
        bar(0.3, 9),
        "data[3] {0}",
        Styled(("runs", "green"), " now"),
        Text("1.25", "red"),
    ]
    for _ in range(100):
        titles = generator.choices(["", "pin", "a long title"], k=generator.randint(1, 4))
        columns = [Column(title, generator.random() < 0.5, generator.random() < 0.5) for title in titles]
        rows = [generator.choices(cells, k=len(columns)) for _ in range(generator.randint(1, 3))]
        blocks = [heading("Größe", "note"), table(columns, rows), BLANK, facts([("label", "value")])]
        assert terminal._plain(blocks) == terminal._laid_out(blocks)


def test_wide_and_control_characters_are_left_to_rich():
    for block in (facts([("名前", "x")]), facts([("a", "two\nlines")]), heading("\x1b[2J"), heading("a\tb")):
        assert terminal._plain([block]) is None
