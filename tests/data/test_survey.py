import io
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from rsajax.data import survey
from rsajax.errors import UserError

REAL = Path(os.environ.get("RSAJAX_DATA_DIR", "absent"), survey.FILE_NAME)
FILES = {
    "corpusindex.txt": "red,red\ndark cyan,darkcyan\n",
    **{
        "train/red.h_train": "0\n0\n",
        "train/red.s_train": "1\n.5\n",
        "train/red.v_train": "1\n1\n",
    },
    **{f"train/darkcyan.{channel}_train": "0.5\n" for channel in "hsv"},
    "5dev/red.test": "0,1,0.5\n",
    "5dev/darkcyan.test": "0.5,1,0.5\n",
    "25test/red.test": "0,1,1\n0,0,1\n",
    "25test/darkcyan.test": "0.5,1,0.25\n",
}


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"colors-1234/data/munroecorpus/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def published(folders, server, monkeypatch):
    """Makes FILES the published survey, and returns where it belongs."""
    monkeypatch.setattr(survey, "DIGEST", survey._parse(FILES)[1])
    monkeypatch.setattr(survey, "URLS", (server.url("survey"),))
    server.files["survey"] = archive({"README": "more", **FILES, "5dev/red.test": "0.0,1.0,.5\r\n"})
    return folders.data / survey.FILE_NAME


def check(loaded):
    assert loaded.names == ("red", "dark cyan")
    assert loaded.train.rgb.tolist() == [[1, 0, 0], [1, 0.5, 0.5], [0.25, 0.5, 0.5]]
    assert loaded.dev.rgb.tolist() == [[0.5, 0, 0], [0, 0.5, 0.5]]
    assert (loaded.train.name.tolist(), loaded.dev.name.tolist()) == ([0, 0, 1], [0, 1])
    assert (loaded.train.rgb.dtype, loaded.train.name.dtype) == (np.float32, np.int32)


def test_it_is_downloaded_and_parsed_once(published, server):
    check(survey.load())
    published.unlink()
    check(survey.load())
    assert server.requests == ["survey"]


def test_the_test_split_is_read_apart(published):
    answers = survey.load_test()
    assert answers.rgb.tolist() == [[1, 0, 0], [1, 1, 1], [0, 0.25, 0.25]]
    assert answers.name.tolist() == [0, 0, 1]


def test_a_damaged_cache_is_rebuilt(published, folders):
    survey.load()
    (cache,) = folders.cache.iterdir()
    whole = cache.read_bytes()
    for damaged in (b"", whole[:-40], b"text"):
        cache.write_bytes(damaged)
        check(survey.load())
        assert cache.stat().st_size == len(whole)


def test_a_cache_that_cannot_be_written_is_done_without(published, folders):
    folders.cache.touch()
    check(survey.load())


@pytest.mark.parametrize(
    "content",
    [b"<html>", archive(FILES)[:200], archive({}), archive({**FILES, "5dev/red.test": "0,1,1"})],
    ids=["a web page", "cut off", "empty", "altered"],
)
def test_a_damaged_archive_is_refused(published, server, folders, content):
    server.files["survey"] = content
    with pytest.raises(UserError, match="Could not download"):
        survey.load()
    assert not list(folders.data.iterdir())
    published.write_bytes(content)
    with pytest.raises(UserError, match="cut off, corrupt or altered"):
        survey.load()
    assert not folders.cache.exists()


def test_the_stand_in_needs_no_network(published, server):
    simulated = survey.load(simulated=True)
    assert server.requests == []
    assert set(simulated.train.name) == set(simulated.dev.name) == set(range(949))
    blues = simulated.train.rgb[simulated.train.name == simulated.names.index("blue")]
    np.testing.assert_allclose(blues.mean(0), np.array([0x03, 0x43, 0xDF]) / 255, atol=0.02)
    assert blues.std(0).min() > 0.01


@pytest.mark.skipif(not REAL.exists(), reason="RSAJAX_DATA_DIR lacks the survey")
def test_the_real_survey(tmp_path, monkeypatch):
    monkeypatch.setenv("RSAJAX_CACHE_DIR", str(tmp_path))
    real = survey.load()
    assert (len(real.names), len(real.train), len(real.dev)) == (829, 1_523_108, 108_545)
    for channel, name in enumerate(("red", "green", "blue")):
        assert real.dev.rgb[real.dev.name == real.names.index(name)].mean(0).argmax() == channel
