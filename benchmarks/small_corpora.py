"""What default settings make of small corpora, judged on rounds that they never saw.

    python benchmarks/small_corpora.py [--sizes=200,500,2000] [--samples=10] [--folder=runs/small]

Each corpus is a random sample of Colors in Context's train split, which rsajax splits itself. The
fresh rounds are from its dev split, and so from other people.
"""

import argparse
import logging

import numpy as np
import pandas as pd

import rsajax
from rsajax import metrics
from rsajax.data import corpora
from rsajax.data.rounds import Rounds

FRESH_ROUNDS = 1000


def sample(rounds: Rounds, size: int, seed: int) -> Rounds:
    return rounds[np.sort(np.random.default_rng(seed).choice(len(rounds), size, replace=False))]


def as_table(rounds: Rounds) -> pd.DataFrame:
    table = pd.DataFrame(rounds.labels, columns=["target", "distractor1", "distractor2"])
    return table.assign(utterance=rounds.utterances, game=rounds.game)


def measure(corpus: Rounds, fresh: Rounds, workdir: str) -> dict[str, object]:
    run = rsajax.train(data=as_table(corpus), workdir=workdir)
    dyads = [rsajax.load(workdir, seed).predict(fresh) for seed in range(run.config.seeds)]
    figures: dict[str, object] = {"default": run.default_agent}
    for agent in ("l0", "l2"):
        figures[agent] = 100 * np.mean([metrics.accuracy(dyad[agent]) for dyad in dyads])
        figures[f"{agent} worst perplexity"] = max(
            float(metrics.perplexity(dyad[agent])) for dyad in dyads
        )
    return figures | {"default less l0": figures[run.default_agent] - figures["l0"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="200,500,2000")
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--folder", default="runs/small")
    args = parser.parse_args()
    rsajax.set_up_jax()
    logging.getLogger("rsajax").setLevel(logging.ERROR)
    monroe, rows = corpora.load("monroe"), {}
    fresh = sample(monroe.dev, FRESH_ROUNDS, seed=0)
    for size in map(int, args.sizes.split(",")):
        for seed in range(args.samples):
            corpus = sample(monroe.train, size, seed)
            rows[size, seed] = measure(corpus, fresh, f"{args.folder}/{size}-{seed}")
            print(size, seed, rows[size, seed], flush=True)
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["rounds", "sample"]))
    worst = {f"{agent} worst perplexity": "max" for agent in ("l0", "l2")}
    summary = {"l0": "mean", "l2": "mean", "default less l0": "min"} | worst
    print(table.groupby("rounds").agg(summary).round(2).to_string())


if __name__ == "__main__":
    main()
