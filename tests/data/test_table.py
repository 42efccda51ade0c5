"""Tables as other programs save them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from rsajax.data import corpora, export, table
from rsajax.errors import UserError, printable

FRAME = pd.DataFrame(
    {
        "utterance": ["dark, dull blue", "NA", "007"],
        "target": ["#000080", "#ff0000", "#fadcc8"],
        "distractor1": ["red", "blue", "black"],
        "game": [1, 1, 2],
    }
)
CLEAN = FRAME.to_csv(index=False)
DIGEST = corpora.read(FRAME).digest
R_TABLE = """"utterance" "target" "distractor1" "game"
"1" "dark, dull blue" "#000080" "red" 1
"2" "NA" "#ff0000" "blue" 1
"5" "007" "#fadcc8" "black" 2
"""
QUALTRICS = CLEAN.replace("\n", '\nSay what?,Aim,Foil,Pair\n"{""ImportId"":""QID1""}",a,b,c\n', 1)
FILES = {
    "markup over several lines": FRAME.assign(page="<b a='1,2,3'>\n<i b='4,5,6'>").to_csv(),
    "a whole table in a cell": FRAME.assign(log=CLEAN).to_csv(index=False),
    "a very long cell": FRAME.assign(log='a",b\n' * 50_000).to_csv(index=False),
    "a heading of two lines": FRAME.assign(**{"a\nb": 1}).iloc[:, ::-1].to_csv(index=False),
    "R's write.table": R_TABLE,
    "R's, with tabs": R_TABLE.replace('" ', '"\t'),
    "R's, with named rows": R_TABLE.replace('"5"', '"last"'),
    "Qualtrics": QUALTRICS,
}


@pytest.mark.parametrize("name", FILES)
def test_files_of_other_programs(tmp_path, name):
    (path := tmp_path / "games.csv").write_text(FILES[name])
    assert corpora.read(path).digest == DIGEST


WRITERS = {
    "xlsx": ("openpyxl", lambda path: FRAME.to_excel(path, startrow=2)),
    "parquet": ("pyarrow", FRAME.to_parquet),
    "feather": ("pyarrow", FRAME.to_feather),
    "jsonl": ("json", lambda path: FRAME.to_json(path, orient="records", lines=True)),
    "json": ("json", lambda path: FRAME.to_json(path, orient="records")),
    "CSV.gz": ("gzip", lambda path: path.write_bytes(gzip.compress(CLEAN.encode()))),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_suffix_chooses_the_reader(tmp_path, suffix):
    engine, write = WRITERS[suffix]
    pytest.importorskip(engine)
    write(path := tmp_path / f"games.{suffix}")
    assert corpora.read(path).digest == DIGEST
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match="Cannot read"):
        corpora.read(path)


def test_a_missing_engine_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(table._READERS, ".parquet", lambda _: __import__("no_such_engine"))
    (path := tmp_path / "games.parquet").touch()
    with pytest.raises(UserError, match="pip install pyarrow"):
        corpora.read(path)


def test_a_polars_frame():
    polars = pytest.importorskip("polars")
    assert corpora.read(polars.DataFrame(FRAME.to_dict("list"))).digest == DIGEST


@pytest.mark.parametrize("collect", [list, tuple, np.array])
def test_a_list_of_messages_is_joined_and_an_index_is_read(collect):
    messages = [collect(["blue", "the dark one"]), collect(["1", "2", "3"]), ["pink", None]]
    rounds = corpora.read(FRAME.assign(utterance=messages).set_index("game"))
    assert rounds.utterances.tolist() == ["blue ~ the dark one", "1 ~ 2 ~ 3", "pink"]
    assert rounds.game.tolist() == ["1", "1", "2"]


@pytest.mark.parametrize(
    "cell",
    ["(250, 220, 200)", "[250 220 200]", "250,220,200", "c(250, 220, 200)", "(0.98, 0.863, 0.784)"],
)
def test_three_numbers_are_a_color(cell):
    assert corpora.read(FRAME.assign(target=cell)).labels[0, 0] == "#fadcc8"


def test_the_scale_of_three_numbers_is_known_or_asked_for():
    levels = FRAME.assign(target=[(250, 220, 200), (0, 0, 1), (0, 0, 0)])
    assert corpora.read(levels).labels[:, 0].tolist() == ["#fadcc8", "#000001", "#000000"]
    assert corpora.read(FRAME.assign(target=[(0, 0, 1)] * 3)).labels[0, 0] == "#0000ff"
    with pytest.raises(UserError, match="scale of 1 or of 255"):
        corpora.read(FRAME.assign(target="(0, 0, 1)"))


def test_escapes_stay_text(tmp_path):
    rows = FRAME.assign(condition="\x1b[2Jfar", game="\x9b1\u202e", **{"note\x1b]0;": "x"})
    reading = corpora.open_source(rows)
    assert (reading.rounds.condition[0], reading.rounds.game[0]) == (r"\x1b[2jfar", r"\x9b1\u202e")
    assert reading.notes == ("Columns that are not used: note0.",)
    with pytest.raises(UserError, match=r"a\\x1b\[2J\\nb") as error:
        corpora.read(tmp_path / "a\x1b[2J\nb.csv")
    assert str(error.value).isprintable()
    assert b"\x1b" not in export.to_csv(rows)
    assert printable("آبی\u200cتر 👍🏽") == "آبی\u200cتر 👍🏽"
