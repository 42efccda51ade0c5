import numpy as np
import pytest

from rsajax.papers.cheung_emerson import claims, contrasts, plan
from rsajax.papers.cheung_emerson.claims import FAILS, HOLDS, NOT_SETTLED

GAMES = np.repeat(np.arange(20), 10)
AS_PUBLISHED = dict.fromkeys(plan.JUDGED, (0.87, 0.88)) | {
    "pure_indep": (0.76, 0.77),
    "pure_max": (0.76, 0.77),
    "untuned": (0.83, 0.86),
    "applied_indep.drop": (0.88, 0.89),
}


def plateau(size):
    return min(size, 15) / 1000


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(contrasts, "RESAMPLES", 100)


def findings(changes=(), gain=plateau, seeds=6):
    """Two settings were tried, and both gave on dev what test gives."""
    accuracies, ones = AS_PUBLISHED | dict(changes), np.ones((seeds, len(GAMES)))
    credit = {name: {"l0": l0 * ones, "l2": l2 * ones} for name, (l0, l2) in accuracies.items()}
    gains = np.stack([gain(size) * ones for size in plan.BEAM_SIZES], axis=1)
    tests = contrasts.between_models(credit, GAMES)
    dev = {name: {"l0": [l0] * 2, "l2": [l2] * 2} for name, (l0, l2) in accuracies.items()}
    return {
        "tests": tests + contrasts.between_beams(gains, plan.BEAM_SIZES, GAMES),
        "search": {"dev": dev},
        "models": {name: {"late_rise": 0} for name in accuracies},
    }


def verdicts(found):
    return [verdict for _, verdict, _ in claims.verdicts(found).rows]


def test_every_claim_holds_of_results_like_the_papers_and_of_differences_within_the_margins():
    assert verdicts(findings()) == [HOLDS] * 5
    slightly = findings({"base": (0.87, 0.885)}, lambda size: plateau(size) + (size > 20) / 1000)
    assert verdicts(slightly) == [HOLDS] * 5


@pytest.mark.parametrize(
    ("claim", "changes", "gain"),
    [
        (0, {"pure_max": (0.9, 0.9)}, plateau),
        (1, {"base_clamped": (0.87, 0.86)}, plateau),
        (2, {"untuned": (0.83, 0.835)}, plateau),
        (2, {"untuned": (0.88, 0.91)}, plateau),
        (3, {"applied_indep.drop": (0.87, 0.87)}, plateau),
        (4, {}, lambda size: size / 1000),
        (4, {}, lambda size: -size / 1000),
    ],
)
def test_each_claim_can_fail(claim, changes, gain):
    expected = [FAILS if each == claim else HOLDS for each in range(5)]
    assert verdicts(findings(changes, gain)) == expected


@pytest.mark.parametrize(
    ("doubt", "reason"),
    [
        (lambda found: found.pop("search"), "no others were tried"),
        (lambda found: found["search"]["dev"]["pure_max"].update(l2=[0.9, 0.8]), "every setting"),
        (lambda found: found["models"]["applied_max"].update(late_rise=0.002), "still rising"),
    ],
)
def test_a_claim_fails_only_if_that_survives_the_open_settings(doubt, reason):
    doubt(found := findings({"pure_max": (0.9, 0.9)}))
    _, verdict, why = claims.verdicts(found).rows[0]
    assert verdict == NOT_SETTLED
    assert reason in why


def test_finding_no_difference_does_not_show_that_there_is_none():
    found = findings()
    test = next(each for each in found["tests"] if each["key"] == ["base", "applied_max", "l2"])
    test["interval_by_games"] = [-0.02, 0.02]
    assert verdicts(found)[:2] == [HOLDS, NOT_SETTLED]
    assert verdicts(findings(seeds=1)) == [NOT_SETTLED] * 5


def test_an_interval_covers_students_and_that_by_games():
    test = {"differences": [1, 2, 3, 4, 5], "interval_by_games": [2, 6]}
    assert contrasts.interval(test) == pytest.approx((3 - 2.776 * 0.5**0.5, 6), abs=1e-3)
