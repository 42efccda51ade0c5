"""Scores the run that comes with the package. docs/everyday.md has the commands and the figures.

python benchmarks/everyday.py --split=test --judge=runs/judge
"""

import argparse
import collections
import csv
from pathlib import Path

import numpy as np
import scipy.stats

import rsajax
from rsajax import colors
from rsajax.agents.utterances import Utterances
from rsajax.data import corpora, survey
from rsajax.data.everyday import scenes
from rsajax.data.rounds import from_lists
from rsajax.runs import evaluation

BASIC = {
    "black": "black",
    "white": "white",
    "gray": "gray",
    "red": "red",
    "orange": "darkorange",
    "yellow": "yellow",
    "green": "#15b01a",
    "blue": "#0343df",
    "purple": "#7e1e9c",
    "pink": "#ff81c0",
    "brown": "saddlebrown",
}
NEAR = (10, 25)  # distances in CIELAB


def hits(run, rounds):
    """Whether L0 picks each round's target, and no other color as well."""
    log_probs = run.listener(Utterances.of(rounds.utterances), rounds)
    return log_probs[:, 0] > log_probs[:, 1:].max(axis=1)


def show(label, right):
    print(f"  {label:<44}{100 * np.mean(right):5.1f}%  of {len(right):,}", flush=True)


def in_context(run, corpus, split):
    print("Colors in Context")
    show(f"{split}, L0", hits(run, getattr(corpus, split)))
    denials = corpus.dev[np.array([u.lower().startswith("not") for u in corpus.dev.utterances])]
    show('dev rounds that begin with "not", L0', hits(run, denials))
    show("... L2", run.predict(denials)["l2"].argmax(axis=1) == 0)
    show("... people", denials.choice == 0)


def plain(run, split):
    with (Path(__file__).parent / "plain_rounds" / f"{split}.csv").open() as file:
        rows = list(csv.DictReader(file))
    rounds = from_lists([x["utterance"] for x in rows], [x["colors"].split() for x in rows])
    kinds, right = np.array([row["kind"] for row in rows]), hits(run, rounds)
    pragmatic = run.predict(rounds)["l2"].argmax(axis=1) == 0
    print(f"Plain rounds (model-written), {split}")
    for kind in dict.fromkeys(kinds):
        show(f"{kind}, L0 (L2 gets {pragmatic[kinds == kind].sum()})", right[kinds == kind])
    if corpus := evaluation.own_corpus(run):
        trained = {tuple(run.workdir.vocabulary.tokenize(u)) for u in set(corpus.train.utterances)}
        words = (tuple(run.workdir.vocabulary.tokenize(u)) for u in rounds.utterances)
        show("wordings that train never has", right[[each not in trained for each in words]])
    for index in np.flatnonzero(~right):
        print("  Missed:", *rows[index].values(), sep="  ")


def surveyed(run, split, count):
    """Each answer's color beside two others. The baseline fits a Gaussian to each name in train."""
    known, random = survey.load(), np.random.default_rng(0)
    answers = survey.load_test() if split == "test" else known.dev
    picked = random.choice(len(answers), count, replace=False)
    targets, names = answers.rgb[picked], answers.name[picked]
    trained = colors.rgb_to_lab(known.train.rgb)
    print(f"The survey's {split} answers")
    for label, (low, high) in {"random": (0, np.inf), "near": NEAR}.items():
        rgb, redraw = (
            np.repeat(targets[:, None], 3, axis=1),
            np.tile([False, True, True], (count, 1)),
        )
        while redraw.any():
            rgb[redraw] = random.random((redraw.sum(), 3))
            drawn, own = rgb[redraw], targets[redraw.nonzero()[0]]
            distance = colors.lab_distance(colors.rgb_to_lab(drawn), colors.rgb_to_lab(own))
            redraw[redraw.copy()] = (distance < low) | (distance > high)
        densities = np.empty((count, 3))
        for name in np.unique(names):
            own = trained[known.train.name == name]
            gaussian = scipy.stats.multivariate_normal(own.mean(axis=0), np.cov(own.T))
            densities[names == name] = gaussian.logpdf(colors.rgb_to_lab(rgb[names == name]))
        show(f"two {label} colors, L0", hits(run, from_lists([known.names[n] for n in names], rgb)))
        show("... a Gaussian for each name", densities.argmax(axis=1) == 0)


def spoken(run, judges, corpus, split, count):
    rounds = getattr(corpus, split)
    decks = {
        "Colors in Context": rounds[np.random.default_rng(0).permutation(len(rounds))[:count]],
        "the whole gamut, three colors": scenes.deck(count, seed=1),
        "the whole gamut, six colors": scenes.deck(count // 4, size=6, seed=2),
    }
    for label, deck in decks.items():
        said = run.speak(deck.contexts)
        words = np.mean([len(text.split()) for text in said])
        print(f"The speaker in {label}: {len(set(said))} utterances, of {words:.1f} words")
        for path, judge in judges.items():
            show(f"understood by {Path(path).name}", hits(judge, from_lists(said, deck.contexts)))
        for text, labels in list(zip(said, deck.labels, strict=True))[:35]:
            print("   ", *labels, text)


def basic(run):
    """Each basic color beside every pair of the others."""
    print("The speaker on the basic colors")
    for name, color in BASIC.items():
        others = [each for each in BASIC.values() if each != color]
        said = run.speak([[color, a, b] for n, a in enumerate(others) for b in others[:n]])
        print(f"  {name}: {dict(collections.Counter(said).most_common())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", help="Another run, in place of the package's.")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--judge", action="append", default=[], help="A run to hear the speaker.")
    parser.add_argument("--answers", type=int, default=20_000, help="How many of the survey's.")
    parser.add_argument("--contexts", type=int, default=2_000, help="How many to speak in.")
    given = parser.parse_args()
    rsajax.set_up_jax(seeds=1)
    run, corpus = rsajax.load(given.workdir), corpora.load("monroe")
    in_context(run, corpus, given.split)
    plain(run, given.split)
    surveyed(run, given.split, given.answers)
    judges = {path: rsajax.load(path) for path in given.judge}
    spoken(run, judges, corpus, given.split, given.contexts)
    basic(run)


if __name__ == "__main__":
    main()
