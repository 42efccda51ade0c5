"""What each ingredient of `--model=best` adds to one of its LSTM listeners, on dev.

    python benchmarks/ingredients.py [--seeds=3] [NAME ...]
    python benchmarks/ingredients.py --run=WORKDIR

"Odd one out" is the accuracy on far rounds after one distractor is replaced by a paler copy of the
other. The corpus never makes the lone color the target, which a listener must not rely on.
With `--run`, that alone is measured, for a finished run's default agent.
"""

import argparse
import dataclasses

import numpy as np

import rsajax
from rsajax import metrics
from rsajax.agents.utterances import Utterances
from rsajax.analysis.summary import mean_and_error
from rsajax.config import MODELS
from rsajax.data import corpora
from rsajax.data.rounds import Rounds
from rsajax.referents import colors
from rsajax.runs import job, loading, stages

VARIANTS = {
    "whole": {},
    "quadratic_head": {"head": "quadratic"},
    "no_echoes": {"echoes": 0, "epochs": 24},  # as many steps
    "no_ngrams": {"ngrams": False},
    "no_recombination": {"recombination": 0},
    "with_disagreements": {"labels": "target"},
}


def odd_one_out(rounds: Rounds) -> Rounds:
    far = rounds[rounds.condition == "far"]
    rgb = far.colors.copy()
    rgb[:, 2] = 0.85 * rgb[:, 1] + 0.15 * rgb[:, 1].mean(axis=-1, keepdims=True)
    catalog, referents = colors.catalog(rgb)
    return dataclasses.replace(far, referents=referents, catalog=catalog)


def row(name: str, seeds: int) -> str:
    corpus, config = corpora.load("monroe"), MODELS["best"].listeners[0].replace(**VARIANTS[name])
    experiment = {"command": "ingredients", "listener": config.to_json()}
    with job.start(f"runs/ingredients/{name}", corpus, experiment, [config]) as started:
        stages.train(started, [config], range(seeds))
    figures = []
    for seed in range(seeds):
        listener = loading.listener(started.workdir, config, [seed])
        usual, odd = (
            listener(Utterances.of(rounds.utterances), rounds)
            for rounds in (corpus.dev, odd_one_out(corpus.dev))
        )
        figures.append([metrics.accuracy(usual), metrics.perplexity(usual), metrics.accuracy(odd)])
    (accuracy, error), (perplexity, _), (odd, _) = map(mean_and_error, np.array(figures).T)
    return f"| {name} | {accuracy:.2%} ± {100 * error:.2f} | {perplexity:.3f} | {odd:.1%} |"


def lone_targets(workdir: str) -> None:
    run, dev = rsajax.load(workdir), corpora.load("monroe").dev
    for name, rounds in {
        "Far": dev[dev.condition == "far"],
        "Odd one out": odd_one_out(dev),
    }.items():
        beliefs = run.listen(list(rounds.utterances), rounds.contexts, extrapolate=True)
        print(f"{name}: {np.mean(beliefs.argmax(axis=1) == 0):.2%} of {len(rounds):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(VARIANTS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--run")
    args = parser.parse_args()
    rsajax.set_up_jax(seeds=args.seeds)
    if args.run:
        lone_targets(args.run)
        return
    print("| Listener | Accuracy | Perplexity | Odd one out |\n|---|---|---|---|")
    for name in args.names:
        print(row(name, args.seeds), flush=True)


if __name__ == "__main__":
    main()
