"""The paper's claims, judged by the tests in the findings."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rsajax.analysis.report import Cell, Number, Table
from rsajax.papers.cheung_emerson import contrasts
from rsajax.papers.cheung_emerson.contrasts import Key
from rsajax.papers.cheung_emerson.labels import label

HOLDS, FAILS, NOT_SETTLED = "Holds", "Fails", "Not settled"
FLAT = 0.001  # dev is flat if the last fifth of the epochs added no more accuracy than this
_AS_NEEDED = "Every interval is where the claim needs it."


class Range(NamedTuple):
    """Where a claim puts a difference in accuracy."""

    low: float
    high: float

    def verdict(self, low: float, high: float) -> str:
        """Of a difference that lies between these two."""
        if self.low < low and high < self.high:
            return HOLDS
        return FAILS if high < self.low or low > self.high else NOT_SETTLED

    def __str__(self) -> str:
        if self.high == np.inf:
            return f"Above {100 * self.low:g}"
        return f"{'Below' if self.low == -np.inf else 'Within'} {100 * self.high:g}"


_HIGHER = Range(0, np.inf)
# About twice as far as the settings that the paper leaves open move a model.
_ALIKE = Range(-0.01, 0.01)
# About half of the paper's whole pragmatic gain.
_NO_FURTHER = Range(-np.inf, 0.002)

CLAIMS: dict[str, dict[Key, Range]] = {
    "Applied beats pure": {(*pair, "l2"): _HIGHER for pair in contrasts.APPLIED_AND_PURE},
    "Fuzzy and applied do not differ": {(*p, "l2"): _ALIKE for p in contrasts.FUZZY_AND_APPLIED},
    "Tuning shrinks the pragmatic gain": {contrasts.TUNED: _HIGHER, contrasts.SHRUNK: _HIGHER},
    "Dropping disagreements helps": {("applied_indep.drop", "applied_indep", "l2"): _HIGHER},
    "The gain levels off at 15 to 20 alternatives": {
        contrasts.RISE: _HIGHER,
        contrasts.FURTHER_RISE: _NO_FURTHER,
    },
}

# The paper does not say which listener its tests are of; they stand beside L2's.
_PUBLISHED = {
    **{(*pair, "l2"): "<0.00001" for pair in contrasts.APPLIED_AND_PURE},
    **{(*pair, "l2"): ">0.1" for pair in contrasts.FUZZY_AND_APPLIED},
    ("applied_indep.drop", "applied_indep", "l2"): "0.0296",
}


def verdicts(findings: Mapping[str, Any]) -> Table:
    rows = []
    for claim, tests in _tested(findings).items():
        alike: dict[tuple[str, str], list[str]] = {}
        for key, test in tests.items():
            alike.setdefault(_judged(findings, test, CLAIMS[claim][key]), []).append(_named(key))
        verdict = min((own for own, _ in alike), key=(FAILS, NOT_SETTLED, HOLDS).index)
        reasons = [f"{why}: {'; '.join(alike[own, why])}." for own, why in alike if own == verdict]
        rows.append([claim, verdict, " ".join(reasons) if verdict != HOLDS else _AS_NEEDED])
    caption = (
        "A claim holds if each of its intervals below lies wholly where it needs. It fails if one "
        "lies wholly elsewhere, every setting of the search agrees, and dev was flat. For beam "
        "sizes, the interval alone decides."
    )
    return Table("claims", caption, ["Claim", "Verdict", "Why"], rows)


def evidence(findings: Mapping[str, Any]) -> Table:
    rows: list[list[Cell]] = []
    for claim, tests in _tested(findings).items():
        for place, (key, test) in enumerate(tests.items()):
            mean, needs = Number(100 * float(np.mean(test["differences"]))), CLAIMS[claim][key]
            rows.append([None if place else claim, _named(key), mean, span(test), str(needs)])
    caption = "The differences in accuracy that the claims are about, in points."
    if all("interval_by_games" in test for test in findings["tests"]):
        caption += (
            " Each interval contains two 95% intervals: one over dyads, and one from resampling "
            "games (or rounds, where there are fewer than ten games)."
        )
    else:
        caption += " The intervals are of 95%, over dyads."
    return Table("evidence", caption, ["Claim", "Of", "Difference", "Interval", "Needs"], rows)


def span(test: Mapping[str, Any]) -> str:
    low, high = 100 * np.array(contrasts.interval(test))
    return f"{low:z.2f} to {high:z.2f}" if np.isfinite(low) else "none, from one dyad"


def table(tests: Sequence[Mapping[str, Any]], *, standard: bool) -> Table:
    return Table(
        "tests",
        f"Two-tailed paired bootstrap tests with {contrasts.RESAMPLES:,} resamples. The difference "
        "is the first's accuracy less the second's, in points, ± its standard error over dyads. "
        f"No p is given from fewer than {contrasts.FEWEST_GROUPS} seeds or games.",
        ["First", "Second", "Of", "Difference", "p, seeds", "p, games", "p, paper"],
        [
            [
                *map(label, test["key"]),
                Number.percent(test["differences"]),
                *(_p(test[resampled]) for resampled in ("seeds", "games")),
                _PUBLISHED.get(tuple(test["key"])) if standard else None,
            ]
            for test in tests
        ],
    )


def _tested(findings: Mapping[str, Any]) -> dict[str, dict[Key, Mapping[str, Any]]]:
    """The claims whose models were trained, each with its tests."""
    tests = {tuple(test["key"]): test for test in findings["tests"]}
    own = {claim: {k: tests[k] for k in keys if k in tests} for claim, keys in CLAIMS.items()}
    return {claim: each for claim, each in own.items() if each}


def _judged(findings: Mapping[str, Any], test: Mapping[str, Any], needs: Range) -> tuple[str, str]:
    """One test's verdict, and the reason."""
    if (verdict := needs.verdict(*contrasts.interval(test))) != FAILS:
        return verdict, "The interval leaves it open"
    *names, measure = test["key"]
    if not (search := findings.get("search")):
        return NOT_SETTLED, "Against the claim at these settings, but no others were tried"
    if names[0] in search["dev"]:  # else it compares beams, with the same listeners on both sides
        first, second = (contrasts.measured(search["dev"][name], measure) for name in names)
        if any(needs.verdict(each, each) != FAILS for each in first - second):
            return NOT_SETTLED, "Against the claim, but not with every setting of the search"
        if any(findings["models"][name]["late_rise"] > FLAT for name in names):
            return NOT_SETTLED, "Against the claim, but accuracy on dev was still rising"
    return FAILS, "Against the claim"


def _named(key: Key) -> str:
    first, second, measure = map(label, key)
    return f"{first} less {second} ({measure})"


def _p(p: float | None) -> Number | str | None:
    if p is None:
        return None
    return "<0.00001" if p < 1e-5 else Number(p, digits=5)
