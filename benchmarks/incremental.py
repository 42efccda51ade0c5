"""Which speaker best predicts what people said on dev, and at what cost in CPU time.

Run `python benchmarks/incremental.py WORKDIR`, of a run on Colors in Context. The whole-utterance
speaker is S1(u | s) ∝ S0(u | s) · L(s | u) ^ alpha. Its sum over all utterances is estimated from
S0's samples, so that it can be compared with the others. Each alpha is chosen on other dev rounds.
"""

import argparse
import functools
import time

import numpy as np
from scipy.special import logsumexp

import rsajax
from rsajax import agents
from rsajax.agents import alternatives
from rsajax.data import corpora

ALPHAS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
SAMPLES = 128


def literal(s0, rounds):
    return s0.log_likelihood(agents.Utterances.of(rounds.utterances).flat(), rounds)[:, 0]


def word_by_word(s0, rounds, alphas):
    return np.array([literal(agents.incremental(s0, alpha=alpha), rounds) for alpha in alphas])


def whole(s0, listener, rounds, alphas):
    said = agents.Utterances.of(rounds.utterances)
    options = said.beside(alternatives.drawn(s0, rounds, SAMPLES, seed=0))
    utility = np.multiply.outer(alphas, listener(options, rounds)[..., 0])
    # The person's own utterance counts in the sum, which keeps the estimate from being too kind.
    return literal(s0, rounds) + utility[..., 0] - logsumexp(utility, -1, b=1 / (SAMPLES + 1))


def timed(function, *args):
    function(*args)  # compiles
    start = time.process_time()
    return function(*args), time.process_time() - start


def main(workdir, count):
    run, dev = rsajax.load(workdir), corpora.load("monroe").dev
    order = np.random.default_rng(0).permutation(len(dev))
    rounds, others, s0 = dev[order[:count]], dev[order[count : 2 * count]], run.speaker
    base, seconds = timed(literal, s0, rounds)
    print("| Speaker | alpha | Surprisal, nats an utterance | Gain on S0 | At alpha 1 | Seconds |")
    print(f"|---|---|---|---|---|---|\n| S0 | | {-base.mean():.3f} | | | {seconds:.3f} |")
    for title, speaker in {
        "Incremental": functools.partial(word_by_word, s0),
        "Whole utterances, S0 inverted": functools.partial(whole, s0, agents.inverted(s0)),
        "Whole utterances, trained L0": functools.partial(whole, s0, run.listener),
    }.items():
        alpha = ALPHAS[speaker(others, ALPHAS).mean(axis=1).argmax()]
        (at_1,), ((found,), seconds) = speaker(rounds, [1]), timed(speaker, rounds, [alpha])
        gain = f"{np.mean(found - base):+.3f} ± {np.std(found - base) / count**0.5:.3f}"
        scores = f"{-found.mean():.3f} | {gain} | {np.mean(at_1 - base):+.3f}"
        print(f"| {title} | {alpha:g} | {scores} | {seconds:.3f} |")
    for title, speaker in {"S0": s0, "Incremental": agents.incremental(s0)}.items():
        _, seconds = timed(alternatives.likeliest, speaker, rounds, 5)
        print(f"{title}, a beam of 5: {seconds:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("--rounds", type=int, default=500)
    options = parser.parse_args()
    main(options.workdir, options.rounds)
