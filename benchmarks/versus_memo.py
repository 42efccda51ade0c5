"""Times `rsa.recurse` beside memo on the same games, and prints a Markdown table.

Needs `pip install memo-lang`. Each side runs as one compiled float32 program over
the whole batch, and memo gets the quickest of three ways to write a level. Each works in its own
units, logs for rsajax and probabilities for memo; the last columns charge rsajax for converting
from probabilities and back as well. The run stops if the answers differ.
"""

# memo's language names agents and choices that Python has not defined.
# ruff: noqa: F821, F842

import argparse
import functools
import statistics
import time
from importlib.metadata import version

import jax
import jax.numpy as jnp
import numpy as np
from memo import memo

from rsajax import rsa

ALPHA = 1.5
REPEATS = 15
# (games, utterances, states, depth)
CASES = [
    (15_659, 46, 3, 1),
    (15_659, 46, 3, 5),
    (10_000, 4, 3, 1),
    (1_000, 20, 10, 3),
    (100, 100, 30, 5),
    (1, 1_000, 300, 1),
    (1, 1_000, 300, 10),
]

# memo reads its domains from these globals each time it traces a model.
U = S = np.arange(1)


@jax.jit
def at(table, row, column):
    return table[row, column]


@memo
def listen(weights: ...):
    forall: u in U
    forall: s in S
    listener: knows(u)
    listener: chooses(s in S, wpp=at(weights, u, s))
    return Pr[listener.s == s]


@memo
def speak(previous: ..., alpha):
    forall: u in U
    forall: s in S
    speaker: knows(s)
    speaker: chooses(u in U, wpp=exp(alpha * log(at(previous, u, s))))
    return Pr[speaker.u == u]


@memo
def infer(previous: ..., alpha):
    forall: u in U
    forall: s in S
    listener: thinks[
        speaker : given(s in S, wpp=1),
        speaker : chooses(u in U, wpp=exp(alpha * log(at(previous, u, s)))),
    ]
    listener: observes[speaker.u] is u
    listener: chooses(s in S, wpp=Pr[speaker.s == s])
    return Pr[listener.s == s]


# The factor of 1 keeps memo from guarding its softmax against overflow, which takes time.
@memo
def infer_unguarded(previous: ..., alpha):
    forall: u in U
    forall: s in S
    listener: thinks[
        speaker : given(s in S, wpp=1),
        speaker : chooses(u in U, wpp=1.0 * exp(alpha * log(at(previous, u, s)))),
    ]
    listener: observes[speaker.u] is u
    listener: chooses(s in S, wpp=Pr[speaker.s == s])
    return Pr[listener.s == s]


MEMO_LEVELS = [infer, infer_unguarded, lambda previous, alpha: listen(speak(previous, alpha))]


def with_memo(level, depth, lexicons, alpha):
    def one_game(lexicon):
        listener = listen(lexicon)
        for _ in range(depth):
            listener = level(listener, alpha)
        return listener

    return jax.vmap(one_game)(lexicons)


def in_logs(depth, log_lexicons, alpha):
    return rsa.recurse(log_lexicons, depth=depth, alpha=alpha)


def in_probabilities(depth, lexicons, alpha):
    return jnp.exp(in_logs(depth, rsa.safe_log(lexicons), alpha))


def measure(function, lexicons, clock):
    """Returns the answer, and the best time in milliseconds once compiled."""
    compiled, times = jax.jit(function), []
    answer = np.array(compiled(lexicons, ALPHA))
    for _ in range(REPEATS):
        start = clock()
        compiled(lexicons, ALPHA).block_until_ready()
        times.append(clock() - start)
    return answer, 1000 * min(times)


def compare(games, utterances, states, depth, clock):
    """Returns the times of memo, of rsajax, and of rsajax with conversions."""
    global U, S
    U, S = np.arange(utterances), np.arange(states)
    lexicons = jnp.asarray(np.random.default_rng(0).uniform(0.01, 1, (games, utterances, states)))
    logs, ours = measure(functools.partial(in_logs, depth), jnp.log(lexicons), clock)
    others = [functools.partial(with_memo, level, depth) for level in MEMO_LEVELS]
    times = []
    for function in *others, functools.partial(in_probabilities, depth):
        answer, milliseconds = measure(function, lexicons, clock)
        np.testing.assert_allclose(answer, np.exp(logs), atol=1e-4, equal_nan=False)
        times.append(milliseconds)
    return min(times[:-1]), ours, times[-1]


def compile_seconds(depth, clock):
    lexicon = jax.ShapeDtypeStruct((1_000, 300), jnp.float32)
    jax.clear_caches()
    start = clock()
    jax.jit(functools.partial(in_logs, depth)).lower(lexicon, ALPHA).compile()
    return clock() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="time the process, not the wall")
    clock = time.process_time if parser.parse_args().cpu_time else time.perf_counter

    print(f"jax {jax.__version__} on {jax.default_backend()}, memo {version('memo-lang')}.\n")
    print("| Games × U × S | Depth | memo, ms | rsajax, ms | Ratio | Converting, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for *shape, depth in CASES:
        theirs, *ours = compare(*shape, depth, clock)
        ratios.append([theirs / milliseconds for milliseconds in ours])
        size = " × ".join(f"{length:,}" for length in shape)
        cells = " | ".join(f"{ms:.2f} | {theirs / ms:.2f}x" for ms in ours)
        print(f"| {size} | {depth} | {theirs:.2f} | {cells} |", flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"| Geometric mean | | | | {means[0]:.2f}x | | {means[1]:.2f}x |\n")
    compiles = (
        f"{compile_seconds(depth, clock):.2f} s at depth {depth}" for depth in (2, 10, 1000)
    )
    print(f"rsajax compiles in {', '.join(compiles)}.")


if __name__ == "__main__":
    main()
