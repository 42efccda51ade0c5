"""A table of attributes, through the functions that users call."""

import io

import numpy as np
import pandas as pd
import pytest

from rsajax import referents
from rsajax.data import attributes, corpora, wide
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents import Catalog
from rsajax.referents.colors import Colors
from rsajax.storage import archive

OBJECTS = """id,shape,size,color,pattern
a,Cup,2,red,striped
b,ball,4,#0000ff,
c,tall cup,6,mustard,none
d,kite,5,NA,striped
"""
ROUNDS = pd.DataFrame(
    {
        "utterance": ["cup", "ball", "kite", "tall"],
        "target": ["a", "b", "d", "c"],
        "distractor1": ["b", "c", "a", "d"],
        "choice": ["a", "c", "target", ""],
        "split": ["train", "train", "dev", "test"],
    }
)
GRIDS = "id,y,x,fill\n" + "".join(
    f"{name},{y},{x},#{y * 255:02x}{x * 100:02x}{shade:02x}\n"
    for shade, name in enumerate("abcd")
    for y in range(2)
    for x in range(3)
)


@pytest.fixture
def load(tmp_path):
    def loaded(text, **settings):
        (tmp_path / "things.csv").write_text(text)
        return corpora.load(ROUNDS, referents=tmp_path / "things.csv", **settings)

    return loaded


def frame(text):
    return pd.read_csv(io.StringIO(text))


def features(kind, *cells):
    return Catalog(kind, [kind.parse(cell) for cell in cells]).features("fourier")


def restored(kind):
    return referents.restore(referents.describe(kind), archive.unpack(archive.pack(kind.state())))


def test_each_column_is_coded_by_what_train_showed(load):
    corpus = load(OBJECTS)
    assert corpus.train.choice.tolist() == [0, 1]
    a, b, c, d = features(corpus.kind, *"abcd").values[:, 0]
    np.testing.assert_allclose(a[:54], Colors().features([(1, 0, 0)])[0])
    assert not d[:54].any()
    # none, striped; ball, cup, tall. Train had no kite.
    assert [row[54:59].tolist() for row in (a, b, c, d)] == [
        [0, 1, 0, 1, 0],
        [0, 0, 1, 0, 0],
        [1, 0, 0, 1, 1],
        [0, 1, 0, 0, 0],
    ]
    spread = np.std([2, 4, 6])
    np.testing.assert_allclose(a[59:], [np.arcsinh(-2 / spread), 1, 0, 0], rtol=1e-6)
    np.testing.assert_allclose(d[59:], [np.arcsinh(1 / spread), 0, 0.5, 0.5], rtol=1e-6)


def test_the_unit_of_a_number_does_not_matter():
    sizes = np.random.default_rng(0).lognormal(size=50)
    found = [
        features(attributes.read(pd.DataFrame({"id": range(50), "size": each})), *range(50)).values
        for each in (sizes, 1e6 * sizes + 3e6)
    ]
    assert found[0].shape == (50, 1, 9)
    np.testing.assert_allclose(*found, atol=1e-4)


def test_a_restored_kind_needs_no_file_and_takes_new_referents(load, tmp_path):
    corpus = load(OBJECTS)
    (tmp_path / "things.csv").unlink()
    kind, expected = restored(corpus.kind), features(corpus.kind, *"abcd").values
    np.testing.assert_array_equal(features(kind, *"abcd").values, expected)
    given = {"Shape": "kite", "size": 5, "pattern": "Striped"}
    label = kind.label(kind.parse(given))
    np.testing.assert_array_equal(features(kind, given, label).values, expected[[3, 3]])
    assert kind.caption(kind.parse("c")) == "shape tall cup, size 6, pattern none"
    for cell, message in [
        ({"sise": 5}, "no attribute 'sise'; choose from shape, size"),
        ({"size": "big"}, "attribute size, 'big' is not a number"),
        ("red", "'red' is no id"),
        (None, "no id"),
    ]:
        with pytest.raises(UserError, match=message):
            kind.parse(cell)


def test_a_caption_keeps_the_words_of_a_heading(load):
    table = OBJECTS.replace("size", "Body_mass (g)")
    for kind in (restored(load(table).kind), attributes.read(frame(table))):
        assert kind.caption(kind.parse("b")) == "shape ball, Body mass (g) 4"


def test_another_table_is_seen_with_the_runs_scales(load):
    kind = restored(load(OBJECTS).kind)
    # Its ids are new, its columns in another order, and its shapes all happen to name colors.
    other = frame("id,weight,color,size,shape\nx,1,red,2,tan\ny,2,blue,4,plum\n")
    rounds = ROUNDS[:1].assign(target="y", distractor1="x", choice="")
    seen = corpora.read(rounds, referents=other).seen_by(kind)
    expected = features(kind, {"color": "blue", "size": 4}, {"color": "red", "size": 2})
    np.testing.assert_array_equal(seen.catalog.features("fourier").values, expected.values)
    for table, message in [
        (other.drop(columns="size"), "no column size"),
        (other.assign(size=["big", "small"]), "size held numbers, but here 'big'"),
    ]:
        with pytest.raises(UserError, match=message):
            corpora.read(rounds, referents=table).seen_by(kind)
    with pytest.raises(UserError, match="about colors"):
        from_lists(["x"], [["red", "blue"]]).seen_by(kind)


def test_parts_come_in_any_number_and_order(load):
    table = frame(GRIDS).drop([0, 7, 8])
    corpus = corpora.load(ROUNDS, referents=table)
    shuffled = load(table.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv())
    assert shuffled.digest == corpus.digest != load(GRIDS).digest
    values, mask = features(corpus.kind, *"abcd")
    assert mask.sum(1).tolist() == [5, 4, 6, 6]
    np.testing.assert_array_equal(features(restored(shuffled.kind), *"abcd").values, values)
    parts = table[table.id == "c"][::-1]
    given = features(corpus.kind, parts, parts.to_dict("records"))
    np.testing.assert_array_equal(given.values, values[[2, 2]])


def test_a_grid_is_shown_as_a_grid():
    kind = attributes.read(frame(GRIDS).iloc[1:, ::-1], {"parts": True})
    assert np.rint(255 * kind.picture(kind.parse("a"))).tolist() == [
        [[255, 255, 255], [0, 100, 0], [0, 200, 0]],
        [[255, 0, 0], [255, 100, 0], [255, 200, 0]],
    ]
    assert (kind.label(kind.parse("a")), kind.caption(kind.parse("a"))) == ("a", "")


def test_plain_colors_join_a_table_as_referents_of_one_part():
    plain = ROUNDS.assign(target=["red", "tan", "teal", "pink"], distractor1="blue", choice="")
    grids = corpora.load(ROUNDS, referents=frame(GRIDS))
    pooled = corpora.load([grids, corpora.load(plain)])
    assert pooled.train.labels.tolist()[1:3] == [["b", "c"], ["#ff0000", "#0000ff"]]
    assert (pooled.dev.digest, pooled.test.digest) == (grids.dev.digest, grids.test.digest)
    values, mask = features(restored(pooled.kind), "red", "d")
    assert mask.sum(1).tolist() == [1, 6]
    np.testing.assert_allclose(values[0, 0], [*Colors().features([(1, 0, 0)])[0], *[0] * 7])
    assert corpora.load([corpora.load(plain), grids]).dev.labels.tolist() == [
        ["#008080", "#0000ff"]
    ]


def test_vectors_are_the_same_from_columns_cells_and_arrays(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(4, wide.WIDE)).astype(np.float32)
    ids = np.array(list("abcd"))
    columns = pd.DataFrame(vectors, index=pd.Index(ids, name="ID")).add_prefix("f_")
    columns.iloc[:, ::-1].to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    np.savez(tmp_path / "f.npz", id=ids, f=vectors)
    expected = (vectors - vectors[:3].mean(0)) / vectors[:3].std(0)
    cells = pd.DataFrame({"id": ids, "f": vectors.tolist()})
    loaded = [
        corpora.load(ROUNDS, referents=source)
        for source in (columns, cells, tmp_path / "f.csv", tmp_path / "f.npz")
    ]
    assert len({corpus.digest for corpus in loaded}) == 1
    found = features(restored(loaded[-1].kind), *"abc", vectors[3], columns.loc["d"]).values[:, 0]
    np.testing.assert_allclose(found, expected.clip(-10, 10)[[0, 1, 2, 3, 3]], atol=1e-4)
    columns.astype({"f_7": object}).replace(vectors[2, 7], "x").to_csv(tmp_path / "f.csv")
    with pytest.raises(UserError, match=r"f.csv, row 4: in column f7, 'x' is not a number"):
        attributes.read(tmp_path / "f.csv")
    with pytest.raises(UserError, match=r"row 1: in column f, .*give 2 finite numbers"):
        attributes.read(cells.assign(f=[[1, 2], [3], [4, 5], [6, 7]]))


@pytest.mark.parametrize(
    ("cells", "holds"),
    [
        ("apple lime orange pear", "words"),
        ("gold silver wood glass", "words"),
        ("TRUE FALSE TRUE FALSE", "words"),
        ("red Navy - tan", "colors"),
        ("#123456 654321 red red", "colors"),
        ("123456 654321 NA 1e3", "numbers"),
        ("1,5 2,250 3 4", "numbers"),
    ],
)
def test_what_a_column_holds(cells, holds):
    kind = attributes.read(pd.DataFrame({"id": range(4), "x": cells.split()}))
    assert kind.sheet.columns["x"].holds == holds


@pytest.mark.parametrize(
    ("cells", "other", "expected"),
    [
        ("1,200|2.5|1 000 000", "1", [1200, 2.5, 1e6]),
        ("1.200|2,5|1.200,5", "1", [1200, 2.5, 1200.5]),
        ("1.200|1,200|.5e1", "1.5", [1.2, 1200, 5]),
        ("1.200|15.000|−3", "0,125", [1200, 15000, -3]),
        ("1.200|15.000|50%", "1", [1.2, 15, 0.5]),
    ],
)
def test_a_tables_decimal_mark_is_told_from_its_thousands(cells, other, expected):
    kind = attributes.read(pd.DataFrame({"id": range(3), "x": cells.split("|"), "y": other}))
    assert kind.sheet.columns["x"].values.tolist() == pytest.approx(expected)


MISTAKES = [
    (OBJECTS.replace("red", "rde"), r"row 2: in column color, 'rde' is not a color"),
    (OBJECTS.replace("#0000ff", "#0000f"), r"row 3: in column color, '#0000f' is not a color"),
    ("id,ink\na,red\nb,red\nc,gren\nd,bleu\n", r"row 4: .*'gren'.*--referents_words=ink"),
    (OBJECTS.replace(",6,", ",big,"), r"row 4: in column size, 'big' is not a number"),
    (OBJECTS.replace(",6,", ',"6,000",'), r"row 4: in column size, 6,000 is ambiguous"),
    (OBJECTS.replace(",6,", ",1e99,"), r"row 4: in column size, 1e99 is past the limit"),
    (OBJECTS.replace("ball", "12"), r"row 3: in column shape, a number is among words"),
    (OBJECTS + "b,hat,3,red,\n", r"row 6: the id 'b' was already given in row 3.*referents_parts"),
    (OBJECTS + OBJECTS, r"row 7: the id 'a' was already given in row 2"),
    (GRIDS + GRIDS[12:].replace("#0", "#1")[: 6 * 14], r"row 26: the id 'a' was already given"),
    (OBJECTS.replace("c,tall", ",tall"), r"row 4: no id"),
    (OBJECTS.replace("id,", "name,"), r"no header.*columns: id"),
    (OBJECTS.replace("pattern", "Size"), r"two columns named size"),
    ("id\na\nb\n", r"no attributes; .*--referents=names"),
    (OBJECTS.replace("d,kite", "dd,kite"), r"row 2: in column target, 'd' is no id in .*'dd'"),
    ("id,image\na,gone.png\n", r"row 2: in column image, there is no picture .*gone.png"),
    ("id,image\na,things.csv\n", r"row 2: in column image, .* is broken"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_a_mistake_gets_one_line_with_the_file_the_row_and_the_remedy(load, text, message):
    with pytest.raises(UserError, match=message) as error:
        load(text)
    assert "things.csv" in str(error.value)
    assert "\n" not in str(error.value)


def test_the_remedies_work(load):
    words = load(OBJECTS.replace("red", "rde"), referents_words="Color, size").kind
    assert words.caption(words.parse("a")) == "shape cup, size 2, color rde, pattern striped"
    assert load(OBJECTS + "b,hat,3,red,\n", referents_parts=True).kind.parse("b").size == 2
