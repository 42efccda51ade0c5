"""Times fits of Degen et al.'s (2020) model, as docs/fitting.md writes it, and a large game."""

import argparse
import contextlib
import re
import time
from pathlib import Path

import pandas as pd

from rsajax.analysis import fitting
from rsajax.analysis.tables import Game

PAGE = (Path(__file__).parents[1] / "docs" / "fitting.md").read_text()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", help="the authors' bda_data.csv")
    parser.add_argument("--cpu-time", action="store_true", help="time the process, not the wall")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    @contextlib.contextmanager
    def timed(name):
        start = clock()
        yield
        print(f"| {name} | {clock() - start:.3f} |", flush=True)

    trials, guide = pd.read_csv(options.trials).assign(target="size_color"), {}
    print("| Job | Seconds |\n|---|--:|")
    with timed("Degen's model: building and a first fit, with compilation"):
        exec(re.search(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1], guide)
        fit = fitting.fit_trials(guide["task"], trials, participant="gameid")
    with timed("Another fit, to other trials"):
        fitting.fit_trials(
            guide["task"], trials.sample(frac=0.9, random_state=0), participant="gameid"
        )
    with timed("1,000 resamples of pairs"):
        intervals = fit.intervals()

    with timed("A game of 100 × 100 × 100 cells: building and a first answer"):
        game = Game(
            lambda utterance, state, slack: abs(utterance - state) <= slack,
            utterances=range(100),
            states=range(100),
            latents={"slack": range(100)},
        )
        game.listener()
    with timed("Another answer, at another alpha"):
        game.listener(alpha=3)
    print(f"\n{fit}\nr = {fit.r2**0.5:.4f}\n{intervals.round(3)}")


if __name__ == "__main__":
    main()
