"""Time and memory of training and scoring on ten referents a round, from 50,000 of 768 features.

Run `python benchmarks/large_catalog.py ROUNDS`, with 25000 and then 100000, say. It trains one dyad
for an epoch, with a beam of one. An utterance names the signs of a few of its target's features.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rsajax

REFERENTS, FEATURES, SHOWN, NAMED = 50_000, 768, 10, 24


def write(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    ids = np.array([f"item{number}" for number in range(REFERENTS)])
    vectors = random.standard_normal((REFERENTS, FEATURES), np.float32)
    np.savez(folder / "referents.npz", id=ids, f=vectors)
    steps = random.integers(1, REFERENTS // SHOWN, (count, SHOWN))
    shown = (random.integers(REFERENTS, size=(count, 1)) + steps.cumsum(axis=1)) % REFERENTS
    named = vectors[shown[:, 0], :NAMED]
    words = np.array([[f"low{n}", f"high{n}"] for n in range(NAMED)])
    salient = np.argsort(-np.abs(named), axis=1)[:, :3]
    said = words[salient, (np.take_along_axis(named, salient, axis=1) > 0).astype(int)]
    rounds = pd.DataFrame(ids[shown], columns=["target", *map("distractor{}".format, range(1, 10))])
    rounds.assign(utterance=[*map(" ".join, said)]).to_csv(folder / "rounds.csv", index=False)


def main(count: int) -> None:
    rsajax.set_up_jax(seeds=1)
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), count)
        start = time.process_time()
        run = rsajax.train(
            data=folder / "rounds.csv",
            referents=folder / "referents.npz",
            workdir=folder / "run",
            seeds=1,
            listener_epochs=1,
            speaker_epochs=1,
            beam_size=1,
        )
        (accuracy,) = run.results["dev"]["l2"]["accuracy"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{count:,} rounds: {time.process_time() - start:.0f} s of CPU time, {peak:.2f} GB at "
        f"most, L2 {accuracy:.1%} on dev"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
