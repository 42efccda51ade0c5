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
from rsajax import metrics, rsa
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
    each = [rsajax.load(workdir, seed) for seed in range(run.config.seeds)]
    accuracy, worst = {}, 0.0
    for agent in {"l0", run.default_agent}:
        beliefs = [dyad.listen(fresh.utterances, fresh.contexts, agent=agent) for dyad in each]
        log_probs = rsa.safe_log(np.stack(beliefs))
        accuracy[agent] = 100 * float(metrics.accuracy(log_probs))
        worst = max(worst, *(float(metrics.perplexity(seed)) for seed in log_probs))
    return {
        "L0": accuracy["l0"],
        "Default less L0": accuracy[run.default_agent] - accuracy["l0"],
        "Default is L2": run.default_agent == "l2",
        "Worst perplexity": worst,
    }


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
    summary = {"L0": "mean", "Default less L0": "min", "Default is L2": "sum"}
    summary["Worst perplexity"] = "max"
    print(table.groupby("rounds").agg(summary).round(2).to_string())


if __name__ == "__main__":
    main()
