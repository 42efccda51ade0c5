"""How often the 95% intervals of `fit_trials` hold the true value, over simulated experiments."""

import argparse

import numpy as np
import pandas as pd

from rsajax.analysis import fitting
from rsajax.analysis.tables import Free, Game

# The target has a word of its own, and a cheaper one that it shares with the rest of a crowd.
GAME = Game(
    lambda utterance, state: utterance == "thing" or state == 0,
    utterances=["it", "thing"],
    states=lambda size: range(size),
    context=["size"],
    params={"alpha": Free(0, 10, start=1), "c": Free(-5, 5)},
    cost=lambda c: {"it": c},
)
COLUMNS = {"meant": "target", "said": "word"}
TRUE = pd.Series({"alpha": 1.5, "c": 1.0})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=150)
    parser.add_argument("--resamples", type=int, default=120)
    options = parser.parse_args()

    task = fitting.Production(GAME, **COLUMNS)
    varied = fitting.Production(GAME.at(c=Free(by_participant=True)), **COLUMNS)
    rows = [(person, size, 0) for person in range(24) for size in (2, 3, 8) * 6]
    plan = pd.DataFrame(rows, columns=["participant", "size", "target"])
    # Where people differ, the fit that ignores it aims at its estimate in a huge sample.
    differ = {**TRUE, "c_spread": 1.0}
    crowd = pd.concat([plan.assign(participant=plan.participant + 24 * i) for i in range(200)])
    target = fitting.fit_trials(task, fitting.simulate(varied, crowd, differ)).estimates

    print("| 24 participants, 18 trials each | Parameter | True | Mean estimate | Covered |")
    print("|---|---|--:|--:|--:|")
    for name, source, params, true in (
        ("Alike", task, TRUE, TRUE),
        ("Different", varied, differ, target),
    ):
        results = [
            fitting.fit_trials(task, fitting.simulate(source, plan, params, seed=seed)).intervals(
                resamples=options.resamples, seed=seed
            )
            for seed in range(1, options.experiments + 1)
        ]
        for parameter, value in true.items():
            estimate, low, high = np.array([each.loc[parameter] for each in results]).T
            covered = np.mean((low <= value) & (value <= high))
            print(
                f"| {name} | `{parameter}` | {value:.2f} | {estimate.mean():.2f} | {covered:.1%} |"
            )


if __name__ == "__main__":
    main()
