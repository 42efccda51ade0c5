import csv
import re
import socket
from pathlib import Path

import numpy as np
import pytest

import rsajax
from rsajax.errors import UserError
from rsajax.runs import job, shipped

PLAIN = Path(__file__).parents[2] / "benchmarks" / "plain_rounds" / "dev.csv"


@pytest.fixture(scope="module")
def run():
    return rsajax.load()


def contents():
    files = (path for path in shipped.FOLDER.rglob("*") if path.is_file())
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def test_it_is_small_and_is_the_preset(run):
    assert sum(size for size, _ in contents().values()) <= 5_000_000
    assert {path.suffix for path in contents()} == {".json", ".npz"}
    assert run.config == rsajax.config.configure("everyday")


def test_it_hears_and_names_a_shade(run):
    colors = ["#2f6fd0", "navy", "#9e6461"]
    assert run.listen("the darker blue one", colors)[1] > 0.9
    assert run.speak(colors, target=1) in ("dark blue", "navy", "navy blue")


def test_of_two_unlike_colors_it_names_the_target_and_does_not_deny_the_other(run):
    pairs = [["lime", "red"], ["olive", "hotpink"], ["gold", "black"], ["white", "purple"]]
    names = ["green|lime", "green|olive", "yellow|gold", "white"]
    for said, name in zip(run.speak(pairs), names, strict=True):
        assert re.search(name, said)


def test_it_answers_plain_questions(run):
    rows = list(csv.DictReader(PLAIN.read_text().splitlines()))
    # Reversed, since a tie would go to the first color.
    contexts = [row["colors"].split()[::-1] for row in rows]
    picks = run.listen([row["utterance"] for row in rows], contexts).argmax(axis=1)
    assert np.mean(picks == [len(each) - 1 for each in contexts]) > 0.95


def test_it_takes_any_color(run):
    assert run.is_familiar(np.indices((4, 4, 4)).reshape(3, -1).T / 3).all()


def test_play_needs_no_workdir_or_network_and_writes_nothing(call, monkeypatch, tmp_path):
    monkeypatch.setenv("RSAJAX_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It used the network."))
    before = contents()
    assert re.search(r"Final score: \d of 2", call("play", "--rounds=2", typed="1\nblue\n"))
    assert contents() == before


def test_only_a_run_of_the_preset_is_packed(demo_run, tmp_path):
    (kept := tmp_path / "kept").write_text("")
    with pytest.raises(UserError, match="another experiment"):
        shipped.pack(demo_run.workdir, tmp_path)
    assert kept.exists()


def test_a_model_is_made_for_the_corpus_of_its_name():
    assert [job.usual_corpus(name) for name in ("everyday", "best")] == ["everyday", "monroe"]
