import hashlib
import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rsajax.data import corpora, monroe
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError
from rsajax.referents import css

REAL = Path(os.environ.get("RSAJAX_DATA_DIR", "absent"), monroe.FILE_NAME)
SLOTS = ",".join(f"{s}Status,{s}ColH,{s}ColS,{s}ColL" for s in ("click", "alt1", "alt2"))
RIGHT = "target,0,100,50,distr2,120,100,50,distr1,240,100,50"
WRONG = "distr2,0,0,50,target,180,100,25,distr1,60,100,50"
# Invented rounds, under the names of the games that begin each published split.
SAMPLE = f"""gameid,roundNum,condition,{SLOTS},outcome,role,contents
1124-1,1,far,{RIGHT},true,speaker,red
1124-1,2,close,{WRONG},false,listener,ready?
1124-1,2,close,{WRONG},false,speaker,"teal, I think"
1124-1,2,close,{WRONG},false,speaker,NA
1124-1,3,far,{RIGHT},true,listener,hello?
9999-9,1,far,{RIGHT},true,speaker,cherry
2641-2,1,split,{RIGHT},true,speaker,scarlet
5913-4,1,far,{RIGHT},true,speaker,tomato
"""


def frame(text=SAMPLE):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


@pytest.fixture
def published(folders, server, monkeypatch):
    """Makes SAMPLE the published corpus, and returns where it belongs."""
    blob = hashlib.sha1(f"blob {len(SAMPLE)}\0{SAMPLE}".encode()).hexdigest()
    monkeypatch.setattr(monroe, "BLOB_ID", blob)
    monkeypatch.setattr(monroe, "CONTENT_DIGEST", monroe.content_digest(corpora.read(frame())))
    monkeypatch.setattr(monroe, "URLS", (server.url("corpus"),))
    server.files["corpus"] = SAMPLE.encode()
    return folders.data / monroe.FILE_NAME


def test_rounds_have_the_target_first_and_the_speakers_messages():
    corpus = corpora.load(frame())
    assert corpus.train.utterances.tolist() == ["red", "teal, I think ~ NA", "cherry"]
    assert [[css.to_hex(rgb) for rgb in context] for context in corpus.train.colors[:2]] == [
        ["#ff0000", "#0000ff", "#00ff00"],
        ["#008080", "#ffff00", "#808080"],
    ]
    assert corpus.train.choice.tolist() == [0, 2, 0]
    assert corpus.train.condition.tolist() == ["far", "close", "far"]
    assert (corpus.dev.game.tolist(), corpus.test.game.tolist()) == (["2641-2"], ["5913-4"])
    assert corpus.notes == ("Left out 1 of 6 rounds for having no message from the speaker.",)


def test_other_games_get_a_split_of_their_own():
    mine = pd.concat(
        frame().assign(gameid=f"{n}-" + frame()["gameid"], alt1ColH=n) for n in range(9)
    )
    assert "split by game" in corpora.load(pd.concat([frame(), mine])).notes[1]


@pytest.mark.parametrize("column", ["contents", "roundNum", "condition"])
def test_the_published_games_get_the_published_split_in_any_order(column):
    corpus = corpora.load(frame().sort_values(column, ascending=False))
    assert set(corpus.train.game) == {"1124-1", "9999-9"}
    assert (corpus.dev.game.tolist(), corpus.test.game.tolist()) == (["2641-2"], ["5913-4"])


def test_so_do_some_of_them_without_the_first():
    renamed = SAMPLE.replace("1124-1", "8235-6").replace("2641-2", "4235-3")
    corpus = corpora.load(frame(renamed.replace("5913-4", "1212-5"))[::-1])
    assert (corpus.dev.game.tolist(), corpus.test.game.tolist()) == (["4235-3"], ["1212-5"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("clickColS", "saturation", "no column named clickColS"),
        (",180,", ",400,", "row 3: in column alt1colh, '400' does not fit"),
        ("distr2,0,0", "target,0,0", "row 3: a status is repeated"),
        ("listener", "matcher", "row 3: in column role"),
        ("1124-1,3,", "1124-1,2,", "row 6: an earlier row has this gameid and roundNum"),
        (",red", ",red" + " a" * 999 + f"\n1124-1,1,far,{RIGHT},true,speaker,b", "row 2: .*limit"),
    ],
    ids=range(6),
)
def test_mistakes_are_placed(tmp_path, old, new, message):
    (path := tmp_path / "mine.csv").write_text(SAMPLE.replace(old, new))
    with pytest.raises(UserError, match=message):
        corpora.read(path)


def test_the_corpus_is_downloaded_once(published, server):
    assert corpora.load("monroe").digest == corpora.load("monroe").digest
    assert corpora.load(published).digest == corpora.load(frame()).digest
    assert server.requests == ["corpus"]


def test_a_download_must_be_the_authors_file(published, server):
    server.files["corpus"] += b"\n"
    with pytest.raises(UserError, match="cut off or corrupt"):
        corpora.load("monroe")
    assert not published.exists()


def test_a_copy_with_other_columns_and_spellings_is_accepted(published, server):
    copy = frame().assign(workerid_uniq=7).astype({"roundNum": float, "clickColH": float})
    copy.to_csv(published, sep=";", decimal=",")
    assert corpora.load("monroe").digest == corpora.load(frame()).digest
    assert server.requests == []


def test_the_authors_file_is_accepted_by_its_blob_id_alone(published, monkeypatch):
    monkeypatch.setattr(monroe, "CONTENT_DIGEST", "of a copy that differs somewhere")
    assert corpora.load("monroe").name == "monroe"


@pytest.mark.parametrize(
    "text",
    ["", "<html>", SAMPLE[:-3], SAMPLE[:-30], SAMPLE.replace("180", "181")],
    ids=["empty", "a web page", "cut in a word", "cut in a row", "altered"],
)
def test_a_damaged_copy_is_refused_and_kept(published, text):
    published.write_text(text)
    with pytest.raises(UserError, match=r"cut off, corrupt or altered.*Move it away"):
        corpora.load("monroe")
    assert published.read_text() == text


@pytest.mark.skipif(not REAL.exists(), reason="RSAJAX_DATA_DIR lacks the corpus")
def test_the_real_corpus():
    corpus = corpora.load("monroe")
    splits = corpus.train, corpus.dev, corpus.test
    assert list(map(len, splits)) == [15_665, 15_670, 15_659]
    people = [100 * (split.choice == 0).mean() for split in splits]
    np.testing.assert_allclose(people, [88.62, 90.40, 91.07], atol=0.005)
    assert "47 of 47,041" in corpus.notes[0]
    vocabulary = Vocabulary.build(corpus.train.utterances)
    assert 900 < len(vocabulary) < 940
    for ids in set(map(vocabulary.encode, corpus.dev.utterances)):
        assert vocabulary.encode(vocabulary.decode(ids)) == ids


def test_the_chinese_corpus_has_senders():
    text = (
        SAMPLE.replace("role", "sender").replace("speaker", "演说者").replace("listener", "倾听者")
    )
    assert corpora.read(frame(text)).digest == corpora.read(frame()).digest


def test_messages_and_rounds_are_put_back_in_the_order_played():
    rows = frame().assign(msgTime=range(8))
    assert corpora.read(rows[:5][::-1]).utterances.tolist() == ["red", "teal, I think ~ NA"]


def test_a_row_of_totals_and_a_footer_are_left_out(tmp_path):
    (path := tmp_path / "mine.csv").write_text(SAMPLE + "Total,12\nExported on Monday\n")
    assert corpora.read(path).digest == corpora.read(frame()).digest
    assert corpora.load(path).notes[0].startswith("Left out 2 of 10 rows for having no message")
