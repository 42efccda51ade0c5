"""Time and memory of loading 100,000 rounds about 50,000 referents with 768 features.

Run `python benchmarks/referents.py FOLDER csv`, or `npz`. The first run writes the files there.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from rsajax.data import corpora

ROUNDS, REFERENTS, FEATURES = 100_000, 50_000, 768


def write(folder: Path) -> None:
    random = np.random.default_rng(0)
    ids = np.array([f"item{number}" for number in range(REFERENTS)])
    vectors = random.standard_normal((REFERENTS, FEATURES), np.float32).round(4)
    np.savez(folder / "referents.npz", id=ids, f=vectors)
    with (folder / "referents.csv").open("w") as file:
        print("id", *(f"f{number}" for number in range(FEATURES)), sep=",", file=file)
        row = "%s" + ",%.4f" * FEATURES
        for name, vector in zip(ids, vectors, strict=True):
            print(row % (name, *vector.tolist()), file=file)
    slots = ["target", *(f"distractor{number}" for number in range(1, 10))]
    rounds = pd.DataFrame(random.choice(ids, (ROUNDS, len(slots))), columns=slots)
    rounds.assign(utterance="the " + rounds.target).to_csv(folder / "rounds.csv", index=False)


def main(folder: Path, suffix: str) -> None:
    if not (folder / "rounds.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write(folder)
        print("Wrote the files. Run again to measure.")
        return
    start = time.process_time()
    corpus = corpora.load(folder / "rounds.csv", referents=folder / f"referents.{suffix}")
    shape = corpus.train.catalog.features("fourier").values.shape
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{shape}: {time.process_time() - start:.1f} s of CPU time, {peak:.2f} GB at most")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
