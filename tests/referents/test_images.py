"""Pictures, seen by a tiny model with random weights."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rsajax import referents
from rsajax.data import corpora
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents import vision
from rsajax.referents.pictures import Picture
from rsajax.storage import archive

ROUNDS = """utterance,target,distractor1,choice,split
red,img/red.png,img/blue.jpg,./img/red.png,train
blue,img\\blue.jpg,img/lime.png,,train
lime,img/lime.png,img/red.png,,dev
gold,img/gold.png,img/red.png,,test
"""


@pytest.fixture
def games(tmp_path, monkeypatch):
    monkeypatch.setenv("RSAJAX_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "games" / "img").mkdir(parents=True)
    for name in ("red.png", "blue.jpg", "lime.png", "gold.png"):
        Image.new("RGB", (20, 20), name[:-4]).save(tmp_path / "games" / "img" / name)
    (tmp_path / "games" / "rounds.csv").write_text(ROUNDS)
    return tmp_path / "games" / "rounds.csv"


@pytest.fixture
def looked_at(monkeypatch):
    """Stands a picture's mean color in for the model, and lists the pictures that it was shown."""
    shown = []

    def embed(pictures):
        shown.extend(pictures)
        return np.stack([picture.pixels(8).mean((0, 1)) for picture in pictures])

    monkeypatch.setattr(vision, "_loaded", lambda *_: embed)
    return shown


def seen(rounds):
    return rounds.catalog.features("fourier").values[rounds.referents, 0]


def test_features_are_computed_once_and_kept_with_the_run(games, looked_at, tmp_path):
    corpus = corpora.load(games, referents="images")
    assert (corpus.train.choice.tolist(), len(looked_at)) == ([0, -1], 4)
    assert seen(corpus.dev)[0].argmax(1).tolist() == [1, 0]
    np.testing.assert_array_equal(seen(corpora.load(**corpus.origin).test), seen(corpus.test))
    state = archive.unpack(archive.pack(corpus.kind.state()))
    shutil.move(games.parent / "img", tmp_path / "moved")
    shutil.rmtree(tmp_path / "cache")
    kind = referents.restore(referents.describe(corpus.kind), state)
    again = from_lists(["gold"], [["img/gold.png", tmp_path / "moved" / "red.png"]], kind)
    np.testing.assert_array_equal(seen(again), seen(corpus.test))
    assert corpora.read(games, referents=kind, split="test").digest == corpus.test.digest
    assert len(looked_at) == 4
    shown = kind.picture(kind.parse("img/gold.png"))
    np.testing.assert_allclose(shown[50, 50], [1, 0.84, 0], atol=0.02)
    with pytest.raises(UserError, match=r"rounds.csv, row 2: in column target, there is no pict"):
        corpora.load(games, referents="images")


def test_a_column_of_pictures_mixes_with_others_and_may_have_gaps(games, looked_at):
    table = games.with_name("things.csv")
    table.write_text("id,image,size\na,img/red.png,1\nb,img/lime.png,2\nc,,2\n")
    rounds = pd.DataFrame(
        {"utterance": ["x"], "target": "a", "distractor1": "b", "distractor2": "c"}
    )
    found = seen(corpora.read(rounds, referents=table))[0]
    assert found[:, :3].tolist() == [[1, -1, 0], [-1, 1, 0], [0, 0, 0]]
    assert found[:, 4:].tolist() == [[1, 0], [0, 1], [0, 1]]


def test_pictures_are_upright_uncropped_and_opaque(tmp_path):
    def pixels(image, name="a.png", **options):
        image.save(tmp_path / name, **options)
        return Picture.open(tmp_path / name).pixels(8).round(1)

    cutout = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    cutout.paste("black", (0, 0, 4, 8))
    assert pixels(cutout)[0, [0, 7], 0].tolist() == [0, 1]
    cutout.paste("white", (0, 0, 4, 8))
    assert pixels(cutout)[0, [0, 7], 0] == pytest.approx([1, 0.4])
    turned = Image.Exif()
    turned[0x0112] = 6
    tall = pixels(Image.new("CMYK", (16, 8), (0, 0, 0, 255)), "a.jpg", exif=turned)
    assert tall[0, :, 0].tolist() == [1, 1, 0, 0, 0, 0, 1, 1]
    assert (pixels(Image.fromarray(np.full((8, 8), 2**15, np.uint16))) == 0.5).all()
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with pytest.raises(UserError, match=r"cut.png is broken"):
        Picture.open(tmp_path / "cut.png")


def test_svg():
    pytest.importorskip("resvg_py")
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><path d="M0 0H1V1H0z"/></svg>'
    assert Picture.of(svg).pixels(16)[[0, 8, 8], [2, 2, 13], 0].round(1).tolist() == [1, 0, 1]
    with pytest.raises(UserError, match="broken"):
        Picture.of(svg[:-9]).pixels(16)


def test_without_the_extra_the_error_says_what_to_install(games, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"pip install 'rsajax\[transformers\]'"):
        corpora.load(games, referents="images")


@pytest.mark.slow
@pytest.mark.parametrize("family", ["ViT", "SiglipVision", "ResNet"])
def test_a_model_of_ones_own(games, tmp_path, family):
    transformers = pytest.importorskip("transformers")
    import torch

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}
    if family == "ResNet":
        sizes = {"embedding_size": 4, "hidden_sizes": [24], "depths": [1]}
    model = transformers.AutoModel.from_config(getattr(transformers, family + "Config")(**sizes))
    model.eval().save_pretrained(folder := tmp_path / "model")
    recipe = '{"size": {"height": 32, "width": 32}, "image_mean": [1, 0, 0], "image_std": 2}'
    (folder / "preprocessor_config.json").write_text(recipe)
    corpus = corpora.load(games, referents="images", referents_model=str(folder))
    lime = torch.tensor([-0.5, 0.5, 0])[None, :, None, None].expand(1, 3, 32, 32)
    output = model(lime)
    states = output.last_hidden_state[0].detach().numpy()
    whole = output.pooler_output[0].detach() if family == "SiglipVision" else states[0]
    halves = (half.mean(0) for half in np.array_split(states[1:], 2))
    expected = states.mean((1, 2)) if family == "ResNet" else np.concatenate([whole, *halves])
    [found] = corpus.dev.contexts[0][0].columns["image"].values[0].vectors.values()
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert seen(corpus.test).shape == (1, 2, 24)
    with pytest.raises(UserError, match=r"Cannot use .*games.* for pictures.*referents_model"):
        corpora.load(games, referents="images", referents_model=str(games.parent))
