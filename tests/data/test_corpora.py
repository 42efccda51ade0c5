"""The simple format, through the functions that users call."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from rsajax.data import corpora, table
from rsajax.data.rounds import MAX_REFERENTS
from rsajax.errors import UserError
from rsajax.referents import css

HEADER = "utterance,target,distractor1,distractor2,game,condition,choice\n"
CLEAN = HEADER + (
    '"dark, ""deep"" blue",#000080,#ff0000,#00ff00,g1,far,#000080\n'
    "NA,#ff0000,#0000ff,,g1,close,#0000ff\n"
    "1,#ffffff,,#000000,g2,far,distractor2\n"
    '"grün;\nhell",#00ff00,#ff0000,#0000ff,g2,,\n'
    "null,#808080,#ff0000,#0000ff,g3,split,target\n"
)
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "games.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_the_clean_file(file):
    rounds = corpora.read(file(CLEAN))
    assert rounds.utterances.tolist() == ['dark, "deep" blue', "NA", "1", "grün;\nhell", "null"]
    assert rounds.present.sum(1).tolist() == [3, 2, 2, 3, 3]
    assert [css.to_hex(rgb) for rgb in rounds.colors[0]] == ["#000080", "#ff0000", "#00ff00"]
    assert rounds.colors[2].tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0]]
    assert rounds.game.tolist() == ["g1", "g1", "g2", "g2", "g3"]
    assert rounds.condition.tolist() == ["far", "close", "far", "", "split"]
    assert rounds.choice.tolist() == [0, 1, 1, -1, 0]
    assert (rounds.colors.dtype, rounds.choice.dtype) == (np.float32, np.int32)


VARIANTS = {
    "semicolons": saved(ROWS, delimiter=";"),
    "tabs": saved(ROWS, delimiter="\t"),
    "all quoted": saved(ROWS, quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "a whole sheet of empty rows": CLEAN + ",,,,,,\n" * 2**20,
    "footer": CLEAN + "\nExported on Monday\n",
    "no last newline": CLEAN.rstrip(),
    "title": 'Pilot; "target, distractor\n\n' + CLEAN,
    "separator hint": "sep=;\n" + saved(ROWS, delimiter=";"),
    "empty rows": saved([[], ROWS[0], [], ROWS[1], [""] * 7, [" "], *ROWS[2:], []]),
    "capitals": saved([[name.upper() for name in ROWS[0]], *ROWS[1:]]).replace("far", "FAR"),
    "spaces": saved([[f" {cell} " for cell in row] for row in ROWS]),
    "spelled header": CLEAN.replace("distractor1", "Distractor 1"),
    "column order": saved([row[::-1] for row in ROWS]),
    "row numbers": saved([[number or "", *row] for number, row in enumerate(ROWS)]),
    "trailing separators": saved([ROWS[0], *([*row, "", ""] for row in ROWS[1:])]),
    "short rows": CLEAN.replace("g2,,\n", "g2\n"),
    "repeated header": saved([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "missing as NA": CLEAN.replace("#0000ff,,", "#0000ff,NA,").replace("g2,,", "g2,NA,NA"),
    "CSS": CLEAN.replace("#000080", "Navy").replace("#ff0000", '"hsl(0, 100%, 50%)"'),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_ways_of_saving_give_the_clean_result(file, name):
    assert corpora.read(file(VARIANTS[name])).digest == corpora.read(file(CLEAN)).digest


def test_a_dataframe_gives_the_files_result(file):
    frame = pd.read_csv(file(CLEAN), keep_default_na=False, na_values=[""])
    expected = corpora.read(file(CLEAN)).digest
    assert corpora.read(frame).digest == expected
    frame["target"] = [np.array(css.parse(color)) for color in frame["target"]]
    assert corpora.read(frame.convert_dtypes()).digest == expected


GOOD = "blue,blue,red,green,g1,far,blue\n"
MISTAKES = [
    ("Title\n" + HEADER + GOOD + "\nx,red,blu,,g1", r"row 5: in column distractor1, 'blu' is not"),
    (HEADER + '"a\nb",red,blue,,g1\nx,,red,blue,g1', "row 3: no target"),
    (HEADER + "x,red,,,g1", "row 2: no distractor"),
    (HEADER + GOOD + "x,red,blue,,g1,far,green", "row 3: the choice is none"),
    (HEADER + GOOD + "x,red,blue,,g1,far,distractor2", "row 3: the choice is none"),
    (HEADER + GOOD + "x,red,blue,,g1,far,1", "row 3: in column choice.*distractor1"),
    (HEADER + GOOD + "x,red,blue", "row 3: no game"),
    (HEADER + GOOD + "well, " + GOOD, "row 3: more cells than the header"),
    (HEADER + GOOD + "," * 30 + GOOD, "row 3: .*too many cells"),
    (HEADER + GOOD + '"' + GOOD + GOOD, "row 3: a quote is never closed"),
    (HEADER + '"' + GOOD + 'sky" ' + GOOD, "row 2: a quote opens here"),
    (HEADER + "a " * 1001 + GOOD, "row 2: .*1,000 tokens"),
    (CLEAN.replace("target,", "color,", 1), "no column named target"),
    (CLEAN.replace("condition", "Target"), "two columns named target"),
    ("utterance,target,distractor1,split\nx,red,blue,tset", "row 2: .*'tset' is not a split"),
    (CLEAN.encode("cp1252"), 'row 5: not UTF-8 text; save the file as "CSV UTF-8"'),
    (CLEAN.encode("utf-16"), "row 1: not UTF-8"),
    (HEADER + "a\0b" + GOOD, "row 2: a NUL byte"),
    (HEADER + ",red,blue", "no utterances"),
    (HEADER, "no rounds"),
    (GOOD, "no header"),
    ("", "no header"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_a_mistake_gets_one_line_with_the_file_and_the_cause(file, content, message):
    with pytest.raises(UserError, match=message) as error:
        corpora.read(file(content))
    assert "games.csv" in str(error.value)
    assert "\n" not in str(error.value)


def test_sources_that_are_not_corpora(tmp_path):
    for source, cause in [("monro", "no file"), (tmp_path, "Cannot read"), ([], "not a corpus")]:
        with pytest.raises(UserError, match=cause):
            corpora.load(source)


@pytest.mark.parametrize(
    ("limit", "unit"),
    [
        ("MAX_BYTES", "bytes"),
        ("MAX_ROWS", "rows"),
        ("MAX_COLUMNS", "columns"),
        ("MAX_CELLS", "cells"),
    ],
)
def test_limits_on_size(file, monkeypatch, limit, unit):
    monkeypatch.setattr(table, limit, 3)
    with pytest.raises(UserError, match=f"limit of 3 {unit}"):
        corpora.read(file(CLEAN))


def test_many_distractors_keep_their_numeric_order_up_to_the_limit():
    grays = {f"distractor{i}": [(i / 100,) * 3] for i in range(1, MAX_REFERENTS)}
    frame = pd.DataFrame({"utterance": "x", "target": "black", **grays}).sort_index(axis=1)
    np.testing.assert_allclose(
        corpora.read(frame).colors[0, :, 0] * 100, range(MAX_REFERENTS), 1e-6
    )
    with pytest.raises(UserError, match="limit of 64 colors"):
        corpora.read(frame.assign(distractor99="red"))


def test_what_is_left_out_is_reported(file, caplog):
    path = file(CLEAN.replace("choice", "choice,Foil,") + " ,red,blue,,g3,,,pink,hm\nTotal: 6")
    assert len(corpora.read(path)) == 5
    assert caplog.messages == [
        "Columns that are not used: foil, column 9.",
        "Left out 1 of 7 rows for having no utterance (the first is row 7).",
        "Left out 1 of 7 rows for having no colors (the first is row 8).",
    ]
    assert list(corpora.open_source(path).notes) == caplog.messages
