"""How a run's speakers talk, beside people, and how well another listener understands them.

    python benchmarks/speakers.py WORKDIR [--split=dev] [--rounds=3000] [--judge]

The workdir is a run on Colors in Context. The listener is its second dyad's L0 or, with `--judge`,
a Base Clamped L0 that is trained here on the games of dev, and so shares none with the run.
"""

import argparse
import dataclasses
import logging

import numpy as np
import pandas as pd

import rsajax
from rsajax import metrics, rsa
from rsajax.data import corpora
from rsajax.data.rounds import Corpus, Rounds
from rsajax.data.tokens import tokenize
from rsajax.runs.run import Run

NEGATIONS = {"not", "no", "neither", "nor", "isn't", "non", "without"}


def describe(said: list[str], rounds: Rounds, stranger: Run, usual: set[tuple]) -> dict[str, float]:
    tokens = [tokenize(text) for text in said]
    words = pd.Series([sum(token[0].isalnum() for token in each) for each in tokens])
    beliefs = stranger.listen(said, rounds.contexts, agent="l0")
    return {
        **words.groupby(rounds.condition).mean()[["far", "split", "close"]],
        "negation %": 100 * np.mean([not NEGATIONS.isdisjoint(each) for each in tokens]),
        "superlative %": 100 * np.mean(["+est" in each or "most" in each for each in tokens]),
        "distinct": len(set(map(tuple, tokens))),
        "said in dev %": 100 * np.mean([tuple(each) in usual for each in tokens]),
        "understood %": 100 * float(metrics.accuracy(rsa.safe_log(beliefs))),
    }


def judge(corpus: Corpus) -> Run:
    swapped = dataclasses.replace(corpus, name="monroe_dev", train=corpus.dev, dev=corpus.train)
    return rsajax.train(data=swapped, seeds=1, speaker_epochs=1, beam_size=1, test=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--alphas", default="1,10")
    parser.add_argument("--judge", action="store_true")
    args = parser.parse_args()
    rsajax.set_up_jax(seeds=1)
    logging.getLogger("rsajax").setLevel(logging.ERROR)
    corpus = corpora.load("monroe")
    rounds = getattr(corpus, args.split)
    rounds = rounds[np.random.default_rng(0).permutation(len(rounds))[: args.rounds]]
    run = rsajax.load(args.workdir)
    stranger = judge(corpus) if args.judge else rsajax.load(args.workdir, seed=1)
    usual = {tuple(tokenize(text)) for text in corpus.dev.utterances}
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
        {name: describe(said, rounds, stranger, usual) for name, said in speakers.items()}
    )
    print(table.T.round(2).to_string())


if __name__ == "__main__":
    main()
