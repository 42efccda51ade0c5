"""A language model's accuracy as a listener, on a sample of the dev rounds of Colors in Context.

Each color is put in words as the nearest of the xkcd survey's names that Matplotlib has.
"""

import argparse
import time

import numpy as np
from matplotlib.colors import XKCD_COLORS, to_rgb

from rsajax import agents, colors
from rsajax.data import corpora

NAMES = [name.removeprefix("xkcd:") for name in XKCD_COLORS]
PLACES = colors.rgb_to_lab(np.array([*map(to_rgb, XKCD_COLORS.values())]))
EXAMPLES = "Paint: navy\nColor: dark blue\nPaint: lime\nColor: bright green\n"
SAMPLES = 4


def prompt(context):
    distances = np.square(PLACES - colors.rgb_to_lab(np.array(context[0]))).sum(axis=1)
    return f"{EXAMPLES}Paint: {NAMES[distances.argmin()]}\nColor:"


def main(name, count):
    dev = corpora.load("monroe").dev
    rounds = dev[np.random.default_rng(0).choice(len(dev), count, replace=False)]
    speaker = agents.prompted(agents.causal_lm(name, max_tokens=8), prompt)
    l0 = agents.inverted(speaker)
    l2 = agents.pragmatic(l0, agents.samples(speaker, SAMPLES), repeats=True)
    print(f"{count} rounds; people: {np.mean(rounds.choice == 0):.1%}")
    for title, listener in {"L0": l0, "L2": l2}.items():
        start = time.process_time()
        beliefs = listener(agents.Utterances.of(rounds.utterances), rounds)
        best = beliefs >= beliefs.max(axis=1, keepdims=True) - 1e-5
        right = best[:, 0] / best.sum(axis=1)  # two colors may have one name
        print(
            f"{title}: {right.mean():.1%} ± {right.std() / count**0.5:.1%}, log loss "
            f"{-beliefs[:, 0].mean():.3f}, {time.process_time() - start:.0f} s of CPU time"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--rounds", type=int, default=150)
    options = parser.parse_args()
    main(options.model, options.rounds)
