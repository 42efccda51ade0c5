"""Times the textbook's models in `Game` and in memo, from nothing to an answer.

Needs `pip install memo-lang`. The games are those of docs/games.md, built afresh.
memo is charged for its first call, which compiles, but not for reading its models. The run stops if
the answers differ.
"""

# memo's language names agents and choices that Python has not defined.
# ruff: noqa: F821, F842

import re
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from memo import memo

GUIDE = {}
PAGE = (Path(__file__).parents[1] / "docs" / "games.md").read_text()
for block in re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
    exec(block, GUIDE)

TWO, THREE, FOUR, FIVE, SEVEN, EIGHT, TEN = map(np.arange, (2, 3, 4, 5, 7, 8, 10))
HEIGHTS, TWENTY, SIXTY = map(np.arange, (18, 20, 60))


@jax.jit
def at(table, row):
    return table[row]


@jax.jit
def at2(table, row, column):
    return table[row, column]


@jax.jit
def apples_true(u, s):
    return jnp.array([s == 0, s > 0, s == 3])[u]


@memo
def apples():
    forall: u in THREE
    forall: s in FOUR
    listener: thinks[
        speaker : given(s in FOUR, wpp=1),
        speaker : chooses(
            u in THREE,
            wpp=imagine[
                hearer : knows(u),
                hearer : chooses(s in FOUR, wpp=apples_true(u, s)),
                Pr[hearer.s == s],
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


@jax.jit
def horses_true(u, s, scope):
    return (u == 0) | jnp.where(scope == 0, s == 0, s < 3)


@jax.jit
def horses_answer(s, q):
    return jnp.array([s, s == 3, s == 0])[q]


@memo
def horses():
    forall: u in TWO
    forall: s in FOUR
    listener: thinks[
        speaker : given(s in FOUR, scope in TWO, q in THREE, wpp=1),
        speaker : chooses(
            u in TWO,
            wpp=imagine[
                hearer : knows(u, scope),
                hearer : chooses(s in FOUR, wpp=horses_true(u, s, scope)),
                Pr[horses_answer(hearer.s, q) == horses_answer(s, q)],
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


@jax.jit
def kettle_answer(s, q):
    return jnp.array([s // 2, s % 2, s, s // 4, 2 * (s // 4) + s % 2])[q]


@memo
def kettle(prior: ...):
    forall: u in TEN
    forall: s in TWENTY
    listener: thinks[
        speaker : given(s in TWENTY, wpp=at(prior, s)),
        speaker : given(q in FIVE, wpp=1),
        speaker : chooses(
            u in TEN,
            wpp=exp(-(u % 2))
            * imagine[
                hearer : knows(u),
                hearer : chooses(s in TWENTY, wpp=at(prior, s) * (s - s % 2 == 2 * u)),
                Pr[kettle_answer(hearer.s, q) == kettle_answer(s, q)],
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


@memo
def watches(prior: ...):
    forall: u in TWO
    forall: s in SIXTY
    listener: thinks[
        speaker : given(s in SIXTY, wpp=at(prior, s)),
        speaker : given(t in SIXTY, wpp=1),
        speaker : chooses(
            u in TWO,
            wpp=exp(2 * (u - 1))
            * imagine[
                hearer : knows(u, t),
                hearer : chooses(s in SIXTY, wpp=at(prior, s) * (u == 1 or s >= t)),
                Pr[hearer.s == s] ** 2,
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


@jax.jit
def height_true(u, s, tall, short):
    return jnp.array([s >= tall, s <= short, True])[u]


@jax.jit
def height_prior(s, among):
    return jnp.exp(-0.5 * jnp.where(among == 0, (s - 9) / 3, (s - 12) / 1.5) ** 2)


@memo
def player():
    forall: u in THREE
    forall: c in TWO
    listener: thinks[
        speaker : given(s in HEIGHTS, wpp=height_prior(s, 1)),
        speaker : given(a in HEIGHTS, b in HEIGHTS, c in TWO, wpp=1),
        speaker : chooses(
            u in THREE,
            wpp=imagine[
                hearer : knows(u, a, b, c),
                hearer : chooses(s in HEIGHTS, wpp=height_prior(s, c) * height_true(u, s, a, b)),
                Pr[hearer.s == s] ** 5,
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(c)
    return listener[Pr[speaker.c == c]]


@jax.jit
def basket_true(u, s):
    return jnp.array([s == 7, s > 0, s == 0])[u]


@jax.jit
def looks_like(w, s):
    return (w // 2 == s // 2) * jnp.where(w % 2, 0.8, 0.2)


@memo
def basket(prior: ...):
    forall: u in THREE
    forall: s in EIGHT
    listener: thinks[
        speaker : given(s in EIGHT, wpp=at(prior, s)),
        speaker : chooses(
            u in THREE,
            wpp=imagine[
                world : knows(s),
                world : chooses(w in EIGHT, wpp=looks_like(w, s)),
                hearer : knows(u),
                hearer : chooses(w in EIGHT, wpp=basket_true(u, w)),
                Pr[hearer.w == world.w],
            ],
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


@jax.jit
def party_appeal(truth, beliefs, u, k, b):
    literal = jnp.where(beliefs[b], truth[7 * k + u] / truth[7 * k + u].sum(), 1)
    return literal.prod() ** (5 / beliefs[b].sum()) * jnp.exp(
        -5 * jnp.array([0, 0, 0.1, 0.2, 0.3, 0.3, 0.5])[u]
    )


@memo
def party(truth: ..., beliefs: ..., prior: ...):
    forall: u in SEVEN
    forall: b in SEVEN
    listener: thinks[
        speaker : given(b in SEVEN, wpp=at(prior, b)),
        speaker : given(k in TWO, wpp=1),
        speaker : chooses(u in SEVEN, wpp=party_appeal(truth, beliefs, u, k, b)),
    ]
    listener: observes[speaker.u] is u
    listener: knows(b)
    return listener[Pr[speaker.b == b]]


@memo
def poem(truth: ...):
    forall: u in EIGHT
    forall: s in FOUR
    listener: thinks[
        speaker : given(s in FOUR, k in TWENTY, wpp=1),
        speaker : chooses(
            u in EIGHT,
            wpp=exp(
                4
                * imagine[
                    hearer : knows(u),
                    hearer : chooses(s in FOUR, wpp=at2(truth, u, s)),
                    k / 20 * log(Pr[hearer.s == s]) + (1 - k / 20) * E[hearer.s] - 0.35 * (u >= 4),
                ]
            ),
        ),
    ]
    listener: observes[speaker.u] is u
    listener: knows(s)
    return listener[Pr[speaker.s == s]]


def prior_of(name, about="state"):
    return GUIDE[name].belief(about).to_numpy()


BELIEFS = np.array([[world in belief for world in GUIDE["worlds"]] for belief in GUIDE["beliefs"]])
# For each: memo's model and its arguments, and the query of the game of the same name.
CASES = {
    "Scalar implicature": (apples, (), {}),
    "Scope and questions": (horses, (), {}),
    "Hyperbole": (kettle, (prior_of("kettle"),), {}),
    "A vague adjective": (watches, (prior_of("watches"),), {}),
    "Comparison classes": (player, (), {"about": "among"}),
    "Partial knowledge": (basket, (prior_of("basket"),), {"given": {"access": 2}}),
    "Lexical uncertainty": (
        party,
        (GUIDE["party"].lexicon.to_numpy(), BELIEFS, prior_of("party", "belief")),
        {"about": "belief"},
    ),
    "Politeness": (poem, (GUIDE["poem"].lexicon.to_numpy(),), {}),
}


def main():
    print("| Model | memo, ms | `Game`, ms | Ratio |\n|---|--:|--:|--:|")
    for name, (model, arguments, query) in CASES.items():
        arguments = jax.block_until_ready([jnp.asarray(each) for each in arguments])
        start = time.perf_counter()
        theirs = np.asarray(model(*arguments))
        middle = time.perf_counter()
        ours = GUIDE[model.__name__.removeprefix("_out_")].replace().listener(**query)
        times = middle - start, time.perf_counter() - middle
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
        print(
            f"| {name} | {1e3 * times[0]:.0f} | {1e3 * times[1]:.1f} | {times[0] / times[1]:.0f}x |"
        )


if __name__ == "__main__":
    main()
