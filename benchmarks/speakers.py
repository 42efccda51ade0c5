"""How a run's speakers talk, beside people, and how well another seed's listener understands them.

    python benchmarks/speakers.py WORKDIR [--split=dev] [--rounds=3000] [--alphas=1,10]

The workdir is a run of at least two seeds on Colors in Context.
"""

import argparse
import logging

import numpy as np
import pandas as pd

import rsajax
from rsajax import metrics, rsa
from rsajax.data import corpora
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import tokenize
from rsajax.runs.run import Run

NEGATIONS = {"not", "no", "neither", "nor", "isn't", "non", "without"}


def describe(said: list[str], rounds: Rounds, stranger: Run) -> dict[str, float]:
    tokens = [tokenize(text) for text in said]
    words = pd.Series([sum(token[0].isalnum() for token in each) for each in tokens])
    beliefs = stranger.listen(said, rounds.contexts, agent="l0")
    return {
        **words.groupby(rounds.condition).mean()[["far", "split", "close"]],
        "negation %": 100 * np.mean([not NEGATIONS.isdisjoint(each) for each in tokens]),
        "superlative %": 100 * np.mean(["+est" in each or "most" in each for each in tokens]),
        "distinct": len(set(map(tuple, tokens))),
        "understood %": 100 * float(metrics.accuracy(rsa.safe_log(beliefs))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--alphas", default="1,10")
    args = parser.parse_args()
    rsajax.set_up_jax(seeds=1)
    logging.getLogger("rsajax").setLevel(logging.ERROR)
    rounds = getattr(corpora.load("monroe"), args.split)
    rounds = rounds[np.random.default_rng(0).permutation(len(rounds))[: args.rounds]]
    run, stranger = (rsajax.load(args.workdir, seed) for seed in (0, 1))
    contexts, sampled = rounds.contexts, {"sample": True, "seed": 0}
    speakers = {
        "People": list(rounds.utterances),
        "S0, sampled": run.speak(contexts, agent="s0", **sampled),
        **{
            f"S1, sampled, alpha {alpha}": run.speak(contexts, alpha=float(alpha), **sampled)
            for alpha in args.alphas.split(",")
        },
        "S1, likeliest": run.speak(contexts),
    }
    table = pd.DataFrame(
        {name: describe(said, rounds, stranger) for name, said in speakers.items()}
    )
    print(table.T.round(2).to_string())


if __name__ == "__main__":
    main()
