"""CPU time to score 200 utterances for each of 10 referents, beside minicons, on one thread.

Needs `rsajax[transformers]`, minicons and Colors in Context, whose dev utterances it samples.
minicons gets the pairs in order of length, which spares it padding, and the batch size that was
quickest on a tenth of them. The run stops if the scores differ.
"""

import argparse
import time
from importlib.metadata import version

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer

from rsajax import agents
from rsajax.data import corpora
from rsajax.data.rounds import from_lists
from rsajax.referents.names import Names

PAINTS = ["navy", "teal", "olive", "maroon", "lilac", "mustard", "slate", "coral", "mint", "rust"]
UTTERANCES = 200
BATCH_SIZES = 8, 32, 100


def prompt(context):
    return f"The square is {context[0]}. I would call its color"


def timed(function, *args):
    start = time.process_time()
    return function(*args), time.process_time() - start


def main(name):
    torch.set_num_threads(1)
    distinct = sorted({" ".join(text.split()) for text in corpora.load("monroe").dev.utterances})
    said = np.random.default_rng(0).choice(distinct, UTTERANCES, replace=False).tolist()
    model, rival = agents.causal_lm(name, chat=False), IncrementalLMScorer(name, "cpu")
    said.sort(key=lambda text: len(rival.tokenizer.encode(" " + text)))
    pairs = [(prompt([paint]), text + "\n") for text in said for paint in PAINTS]

    def theirs(pairs, size):
        scores = []
        for start in range(0, len(pairs), size):
            prompts, texts = map(list, zip(*pairs[start : start + size], strict=True))
            scores += rival.conditional_score(prompts, texts, reduction=lambda x: x.sum().item())
        return scores

    def ours():
        rounds = from_lists([""] * len(PAINTS), [[paint, "other"] for paint in PAINTS], Names())
        return agents.prompted(model, prompt).log_likelihood(agents.fixed(said)(rounds), rounds).T

    theirs(pairs[:2], 2)  # warms it up, as loading did the other
    middle = pairs[len(pairs) * 9 // 20 : len(pairs) * 11 // 20]
    trials = {size: timed(theirs, middle, size)[1] for size in BATCH_SIZES}
    print("minicons on a tenth:", ", ".join(f"{s:.1f} s by {n}" for n, s in trials.items()))
    found, our_time = timed(ours)
    print(f"rsajax: {our_time:.1f} s")
    best = min(trials, key=trials.get)
    expected, their_time = timed(theirs, pairs, best)
    print(f"minicons {version('minicons')}, by {best}: {their_time:.1f} s")
    error = np.abs(found.ravel() - expected).max()
    print(f"{their_time / our_time:.1f} times as fast; scores differ by at most {error:.1g}")
    assert error < 1e-2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    main(parser.parse_args().model)
