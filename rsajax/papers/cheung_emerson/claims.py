"""The paper's claims, judged by the tests in the findings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rsajax.analysis.report import Number, Table
from rsajax.papers.cheung_emerson import contrasts
from rsajax.papers.cheung_emerson.contrasts import Key
from rsajax.papers.cheung_emerson.labels import label

LEVEL = 0.05
_RESAMPLED = ("seeds", "games")

Condition = Callable[[float, float], bool]  # of a difference and its p-value


def _higher(difference: float, p: float) -> bool:
    return difference > 0 and p < LEVEL


def _no_higher(difference: float, p: float) -> bool:
    return not _higher(difference, p)


def _alike(difference: float, p: float) -> bool:
    return p >= LEVEL


class Claim(NamedTuple):
    text: str
    conditions: Mapping[Key, Condition]


CLAIMS = (
    Claim("Applied beats pure", {(*pair, "l2"): _higher for pair in contrasts.APPLIED_AND_PURE}),
    Claim(
        "Fuzzy and applied do not differ",
        {(*pair, "l2"): _alike for pair in contrasts.FUZZY_AND_APPLIED},
    ),
    Claim(
        "Tuning shrinks the pragmatic gain", {contrasts.TUNED: _higher, contrasts.SHRUNK: _higher}
    ),
    Claim("Dropping disagreements helps", {("applied_indep.drop", "applied_indep", "l2"): _higher}),
    Claim(
        "The gain levels off at 15 to 20 alternatives",
        {contrasts.RISE: _higher, contrasts.FURTHER_RISE: _no_higher},
    ),
)

# The paper does not say which listener its tests are of; they stand beside L2's.
_PUBLISHED = {
    **{(*pair, "l2"): "<0.00001" for pair in contrasts.APPLIED_AND_PURE},
    **{(*pair, "l2"): ">0.1" for pair in contrasts.FUZZY_AND_APPLIED},
    ("applied_indep.drop", "applied_indep", "l2"): "0.0296",
}


def verdicts(tests: Sequence[Mapping[str, Any]]) -> Table:
    by_key = {tuple(test["key"]): test for test in tests}
    rows = []
    for text, conditions in CLAIMS:
        if not conditions.keys() <= by_key.keys():
            rows.append([text, "Not tested", "Not tested", "The data has no listeners' choices."])
            continue
        own = [(by_key[key], condition) for key, condition in conditions.items()]
        evidence = "; ".join(_evidence(test) for test, _ in own)
        rows.append([text, *(_verdict(own, resampled) for resampled in _RESAMPLED), evidence])
    return Table(
        "claims",
        f"Whether each claim holds here, by two-tailed bootstrap tests at p < {LEVEL} that "
        "resample seeds or games. As in the paper, two models do not differ if the test finds no "
        "difference.",
        ["Claim", "By seeds", "By games", "Differences in accuracy, in points"],
        rows,
    )


def table(tests: Sequence[Mapping[str, Any]], *, standard: bool) -> Table:
    return Table(
        "tests",
        f"Two-tailed paired bootstrap tests with {contrasts.RESAMPLES:,} resamples. The difference "
        "is the first's accuracy less the second's, in points, ± its standard error over dyads. "
        f"No p is given from fewer than {contrasts.FEWEST_GROUPS} seeds or games. The beams are "
        "compared on dev.",
        ["First", "Second", "Of", "Difference", "p, seeds", "p, games", "p, paper"],
        [
            [
                *map(label, test["key"]),
                Number.percent(test["differences"]),
                *(_p(test[resampled]) for resampled in _RESAMPLED),
                _PUBLISHED.get(tuple(test["key"])) if standard else None,
            ]
            for test in tests
        ],
    )


def _verdict(tests: Sequence[tuple[Mapping[str, Any], Condition]], resampled: str) -> str:
    if any(test[resampled] is None for test, _ in tests):
        return f"Too few {resampled}"
    holds = (condition(np.mean(test["differences"]), test[resampled]) for test, condition in tests)
    return "Holds" if all(holds) else "Does not hold"


def _evidence(test: Mapping[str, Any]) -> str:
    first, second, measure = map(label, test["key"])
    return f"{first} against {second} ({measure}): {100 * np.mean(test['differences']):+z.2f}"


def _p(p: float | None) -> Number | str | None:
    if p is None:
        return None
    return "<0.00001" if p < 1e-5 else Number(p, digits=5)
