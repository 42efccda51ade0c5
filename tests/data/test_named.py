"""The named corpora beyond colors, from made-up files on a loopback server."""

import io
import json
import tarfile

import numpy as np
import pandas as pd
import pytest

from rsajax.data import corpora, download, grids, kilogram, tangrams
from rsajax.errors import UserError
from rsajax.storage import folders

REAL = folders.data_dir()


@pytest.fixture
def published(monkeypatch, server, folders):
    """Takes the served files as the published ones, and checks what every download must do."""

    def publish(module, name, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(download, "verified", lambda reading, *_: reading)
            monkeypatch.setattr(module, "DIGEST", download.digest(module.load(**settings)))
        assert sorted(server.requests) == sorted(server.files)
        reading = corpora.open_source(name)
        assert len(server.requests) == len(server.files)
        return reading

    return publish


def grid_round(number, order="usa"):
    objs = [{"shapes": [{"color": [120 * each, 100, 50]}] * 8} for each in range(3)]
    for each in objs:
        each["shapes"].insert(2, {"color": [0, 0, 100]})
    state = {"objs": objs, "target": 1, "listenerOrder": [2, 0, 1], "condition": {"name": "FAR"}}
    events = {
        "u": {"eventType": "utterance", "sender": "speaker", "contents": f"green {number} "},
        "l": {"eventType": "utterance", "sender": "listener", "contents": "which?"},
        "s": {"eventType": "state", "state": state},
        "a": {"eventType": "action", "action": {"lClicked": number % 3}},
    }
    return {"roundNum": number, "events": [events[each] for each in order]}


def test_grids(server, monkeypatch, folders, published):
    monkeypatch.setattr(grids, "URL", server.url(""))
    first, second = "1111-a-b-c-d-e", "2222-a-b-c-d-e"
    orders = ["usa", "ulusau", "usa", "sau", "uas", "u"]
    raw = "json/colorGrids/raw/"
    files = {
        "splits/colorGrids_merged": {
            "parts": {"train": [first, "1124-1"], "dev": [second], "test": []}
        },
        f"{raw}2/{first}": {"records": [grid_round(n, each) for n, each in enumerate(orders, 1)]},
        f"{raw}1/{second}": {"records": [grid_round(9)]},
    }
    server.files = {name: json.dumps(content).encode() for name, content in files.items()}
    server.files[raw + "cleaning.txt"] = f"2 {first} 3,30 (did not understand)\n".encode()
    reading = published(grids, "grids")
    rounds, kind = reading.rounds, reading.rounds.catalog.kind
    assert rounds.utterances.tolist() == ["green 1", "green 2 ~ green 2", "green 9"]
    assert (reading.split.tolist(), rounds.choice.tolist()) == (
        ["train", "train", "dev"],
        [1, 0, 2],
    )
    assert kind.picture(rounds.contexts[0][0])[0].tolist() == [[0, 1, 0], [0, 1, 0], [1, 1, 1]]

    game = folders.data / "color_grids" / "raw" / "1" / second
    for text in (game.read_text().replace("240", "241"), "{"):
        game.write_text(text)
        with pytest.raises(UserError, match="cut off, corrupt or altered"):
            grids.load()
    game.unlink()
    assert grids.load().rounds.digest == rounds.digest


def test_kilogram(server, monkeypatch, folders, published):
    shapes = {
        name: [f"{name}-{n}" for n in range(11)] for name in ("train", "development", "heldout")
    }
    names = [name for each in shapes.values() for name in each]
    members = {
        f"data/tangrams-svg/{name}.svg": f'<svg {name} lightgray stroke="white"/>' for name in names
    }
    members["data/full.json"] = json.dumps({name: [{"whole": name}] * 2 for name in names})
    members["data/tangrams-svg/../../../escaped.svg"] = "<svg/>"
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(f"kilogram-29302bb/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    monkeypatch.setattr(kilogram, "ARCHIVE_URL", server.url("archive"))
    monkeypatch.setattr(kilogram, "SPLIT_URL", server.url("split"))
    server.files = {"archive": content.getvalue(), "split": json.dumps(shapes).encode()}
    reading = published(kilogram, "kilogram", model="", pixels=0)
    labels = reading.rounds.labels
    assert (labels[:, 0] == reading.rounds.utterances).all()
    assert {len(set(row)) for row in labels} == {10}
    assert set(labels[reading.split == "test"].flat) == set(shapes["heldout"])
    assert (
        reading.rounds.contexts[0][0].columns["image"].values[0].source
        == b'<svg train-0 black stroke="black"/>'
    )
    assert len([path for path in folders.data.parent.rglob("*") if path.is_file()]) == 33 + 2

    own = pd.DataFrame({"id": names, "corners": range(33)})
    assert corpora.load("kilogram", referents=own).dev.catalog.features("").values.shape[2] == 12
    (folders.data / "kilogram" / "tangrams-svg" / "train-3.svg").write_text("<svg/>")
    with pytest.raises(UserError, match="altered"):
        corpora.load("kilogram")


TABLES = {
    "trials.csv": """trial_id,game_id,room_num,trial_num,rep_num,target,option_set
3,g,1,10,2,B,A;B
1,g,1,2,1,B,A;B;C
2,g,1,3,1,A,A;B;C
4,h,1,1,1,C,A; C
5,h,2,1,1,C,A;C
""",
    "messages.csv": """trial_id,role,message_number,message_irrelevant,text
1,describer,10,NA,with ears
1,describer,1,TRUE,hello
1,describer,2,NA,a rabbit
1,matcher,3,NA,ears?
2,matcher,1,NA,hello?
3,describer,1,NA,rabbit
4,describer,1,NA,skater
5,describer,1,NA,dancer
""",
    "choices.csv": """trial_id,player_id,choice_id
1,p,C
3,p,timed_out
4,p,A
4,q,A
4,r,timed_out
""",
}


def test_tangrams(server, monkeypatch, published):
    monkeypatch.setattr(tangrams, "URL", server.url(""))
    server.files = {name: text.encode() for name, text in TABLES.items()}
    reading = published(tangrams, "tangrams")
    rounds = reading.rounds
    assert rounds.utterances.tolist() == ["a rabbit ~ with ears", "rabbit", "skater", "dancer"]
    assert rounds.contexts == [["B", "A", "C"], ["B", "A"], ["C", "A"], ["C", "A"]]
    assert rounds.game.tolist() == ["g", "g", "h room 1", "h room 2"]
    assert (rounds.condition.tolist(), rounds.choice.tolist()) == ([*"1211"], [2, -1, 1, -1])
    assert [note[:36] for note in reading.notes] == [
        "Left out 1 of 5 trials for having no",
        "People's accuracy leaves out 2 choic",
        "1 trials had several matchers; one's",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("trials.csv", "B,A;B\n", "D,A;B\n", "row 2: the target 'D' is not in the option_set"),
        ("trials.csv", "B,A;B\n", "B,B\n", "row 2: the option_set does not have 2 to 64"),
        ("trials.csv", "2,g", "1,g", "row 4: an earlier row has this trial_id"),
        ("trials.csv", ",10,", ",ten,", "row 2: in column trialnum, 'ten' is not a number"),
        ("messages.csv", "5,describer", "6,describer", "row 9: trials.csv lacks this trial_id"),
        ("messages.csv", "2,matcher", "2,macher", "row 6: in column role"),
        ("choices.csv", "4,q,A", "4,q,B", "row 5: 'B' is not in its trial's option_set"),
    ],
)
def test_a_flaw_in_a_refbank_folder_is_placed(tmp_path, name, old, new, message):
    for each, text in TABLES.items():
        (tmp_path / each).write_text(text.replace(old, new) if each == name else text)
    with pytest.raises(UserError, match=f"{name}, {message}"):
        corpora.read(tmp_path)


def test_the_objects_words_fit_their_targets():
    corpus = corpora.load("objects")
    assert corpus.simulated
    assert not set(corpus.train.labels.flat) & {*corpus.dev.labels.flat, *corpus.test.labels.flat}
    nouns = np.array([utterance.split()[-1] for utterance in corpus.dev.utterances])
    shapes = np.array([label.split("-")[0] for label in corpus.dev.labels[:, 0]])
    assert (nouns == shapes).mean() > 0.5
    assert ((nouns == shapes) | (nouns == "one")).mean() > 0.99
    assert 0.8 < (corpus.dev.choice == 0).mean() < 0.95


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [
        ("grids", "color_grids", [8453, 1236, 977]),  # as McDowell and Goodman (2019) have them
        ("kilogram", "kilogram", [6929, 1250, 1253]),
        ("tangrams", "refbank", [4299, 1401, 1530]),
    ],
)
def test_the_real_corpora(name, folder, counts):
    if not (REAL / folder).exists():
        pytest.skip("RSAJAX_DATA_DIR lacks the corpus")
    split = corpora.open_source(name).split
    assert [(split == each).sum() for each in ("train", "dev", "test")] == counts
