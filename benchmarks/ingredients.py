"""What each ingredient of `--model=best` adds to one of its LSTM listeners, on dev.

    python benchmarks/ingredients.py [--seeds=3] [NAME ...]

"Odd one out" is the accuracy on far rounds after one distractor is replaced by a paler copy of the
other. The corpus never makes the lone color the target, which a listener must not rely on.
"""

import argparse
import dataclasses

import numpy as np

from rsajax import metrics
from rsajax.agents.utterances import Utterances
from rsajax.analysis.summary import mean_and_error
from rsajax.config import MODELS
from rsajax.data import corpora
from rsajax.data.rounds import Rounds
from rsajax.runs import job, lessons, parts

VARIANTS = {
    "whole": {},
    "no_comparison": {"comparison": False},
    "no_ngrams": {"ngrams": False},
    "no_averaging": {"averaging": 0},
    "no_recombination": {"recombination": 0},
    "with_disagreements": {"labels": "target"},
    "lab": {"features": "lab"},
    "through_rsa": {"recursion": 4, "comparison": False},
}


def odd_one_out(rounds: Rounds) -> Rounds:
    far = rounds[rounds.condition == "far"]
    colors = far.colors.copy()
    colors[:, 2] = 0.85 * colors[:, 1] + 0.15 * colors[:, 1].mean(axis=-1, keepdims=True)
    return dataclasses.replace(far, colors=colors)


def row(name: str, seeds: int) -> str:
    corpus, config = corpora.load("monroe"), MODELS["best"].listeners[0].replace(**VARIANTS[name])
    experiment = {"command": "ingredients", **config.essentials()}
    with job.start(f"runs/ingredients/{name}", "monroe", corpus, experiment) as started:
        lessons.train(started, [config], range(seeds))
    figures = []
    for seed in range(seeds):
        listener = parts.listener(started.workdir, config, [seed])
        usual, odd = (
            listener.hear(Utterances.of(rounds.utterances), rounds).log_probs
            for rounds in (corpus.dev, odd_one_out(corpus.dev))
        )
        figures.append([metrics.accuracy(usual), metrics.perplexity(usual), metrics.accuracy(odd)])
    (accuracy, error), (perplexity, _), (odd, _) = map(mean_and_error, np.array(figures).T)
    return f"| {name} | {accuracy:.2%} ± {100 * error:.2f} | {perplexity:.3f} | {odd:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(VARIANTS))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    print("| Listener | Accuracy | Perplexity | Odd one out |\n|---|---|---|---|")
    for name in args.names:
        print(row(name, args.seeds), flush=True)


if __name__ == "__main__":
    main()
