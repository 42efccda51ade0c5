"""The xkcd color survey (Munroe 2010), as cleaned and split by McMahan and Stone (2015)."""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
from pathlib import Path

import numpy as np

from rsajax import colors
from rsajax.data import demo, download
from rsajax.storage import archive, atomic, folders

FILE_NAME = "munroecorpus.tar.gz"
URLS = (
    "https://github.com/hamdans-eth/colors/archive/288ee528ce9a0d50fa738df8d2602de2f1de1b22.tar.gz",
)
# Of the parsed values, because GitHub does not keep an archive's bytes stable.
DIGEST = "41d4f290434481fd753eb004e3d0f067622206efc24a61a281a16838cb386e68"

_MEMBER = re.compile(r"(?:.*/)?data/munroecorpus/(corpusindex\.txt|(?:train|5dev|25test)/[^/]+)")
_JITTER = 0.04  # of a simulated answer around its name's color, in RGB
_Arrays = dict[str, np.ndarray]


@dataclasses.dataclass(frozen=True)
class Answers:
    """N colors, each with the name that someone gave it, grouped by name."""

    rgb: np.ndarray  # float32 [N, 3], in 0-1
    name: np.ndarray  # int32 [N]: an index into Survey.names

    def __len__(self) -> int:
        return len(self.name)


@dataclasses.dataclass(frozen=True)
class Survey:
    names: tuple[str, ...]
    train: Answers
    dev: Answers


def load(simulated: bool = False) -> Survey:
    """The survey, downloaded and parsed on first use; or a stand-in that needs no network.

    >>> load(simulated=True).names[:3]
    ('purple', 'green', 'blue')
    """
    if simulated:
        return _simulate()
    cache = folders.cache_dir() / f"survey-{DIGEST[:16]}.npz"
    try:
        return _assemble(archive.unpack(cache.read_bytes()))
    except OSError, ValueError, KeyError:
        pass  # absent or damaged, so it is built again
    arrays = _from_archive(folders.data_dir() / FILE_NAME)
    # A cache that cannot be written costs only time.
    with contextlib.suppress(OSError), atomic.replacing(cache) as draft:
        draft.write_bytes(archive.pack(arrays))
    return _assemble(arrays)


def load_test() -> Answers:
    """The test split, which nothing is trained or chosen on. Its names are those of `load`."""
    path = folders.data_dir() / FILE_NAME
    _from_archive(path)  # downloads and checks it
    files = _unpack(path)
    hsv, name = _gathered(_held_out(files, "25test"))
    return Answers(colors.hsv_to_rgb(hsv), name)


def _assemble(arrays: _Arrays) -> Survey:
    train, dev = (
        Answers(arrays[f"{part}_rgb"], arrays[f"{part}_name"]) for part in ("train", "dev")
    )
    return Survey(tuple(arrays["names"].tolist()), train, dev)


def _from_archive(path: Path) -> _Arrays:
    arrays: _Arrays = {}

    def is_intact(archive: Path) -> bool:
        try:
            parsed, digest = _parse(_unpack(archive))
        except ValueError, KeyError:
            return False
        arrays.update(parsed)
        return digest == DIGEST

    if not os.path.exists(path):
        download.fetch(URLS, path, is_intact=is_intact)
    elif not is_intact(path):
        raise download.damaged(path)
    return arrays


def _unpack(path: Path) -> dict[str, str]:
    return {k: v.decode(errors="replace") for k, v in download.unpacked(path, _MEMBER).items()}


def _parse(files: dict[str, str]) -> tuple[_Arrays, str]:
    """The arrays of a Survey, and the digest of the values that they came from."""
    stems = _stems(files)
    by_name = {
        "train": [
            np.stack([_numbers(files[f"train/{stem}.{channel}_train"]) for channel in "hsv"], 1)
            for stem in stems.values()
        ],
        "dev": _held_out(files, "5dev"),
    }
    arrays = {"names": np.array(list(stems))}
    digest = hashlib.sha256(json.dumps(list(stems)).encode())
    for part, groups in by_name.items():
        hsv, name = _gathered(groups)
        digest.update(hsv.tobytes() + name.tobytes())
        arrays |= {f"{part}_rgb": colors.hsv_to_rgb(hsv), f"{part}_name": name}
    return arrays, digest.hexdigest()


def _stems(files: dict[str, str]) -> dict[str, str]:
    """How each name's files are called."""
    return dict(line.split(",") for line in files["corpusindex.txt"].strip().splitlines())


def _numbers(text: str) -> np.ndarray:
    return np.array(text.replace(",", " ").split(), float)


def _held_out(files: dict[str, str], folder: str) -> list[np.ndarray]:
    stems = _stems(files).values()
    return [_numbers(files[f"{folder}/{stem}.test"]).reshape(-1, 3) for stem in stems]


def _gathered(groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's colors end to end, and the name of each."""
    name = np.arange(len(groups), dtype="<i4").repeat([len(group) for group in groups])
    return np.concatenate(groups).astype("<f4"), name


def _simulate() -> Survey:
    """Matplotlib's xkcd colors with jitter. Common names get more answers, as in the survey."""
    names, centers = demo.xkcd_colors()
    random = np.random.default_rng(0)
    weights = 1 / (np.arange(len(names)) + 10)

    def answers(count: int) -> Answers:
        counts = np.ceil(count * weights / weights.sum()).astype(int)
        name = np.arange(len(names), dtype=np.int32).repeat(counts)
        rgb = random.normal(centers[name], _JITTER).clip(0, 1)
        return Answers(rgb.astype(np.float32), name)

    return Survey(names, answers(20_000), answers(2_000))
