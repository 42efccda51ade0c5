import numpy as np
import pytest

from rsajax.papers import cheung_emerson
from rsajax.papers.cheung_emerson import claims, contrasts, plan

GAMES = np.repeat(np.arange(20), 10)
AS_PUBLISHED = dict.fromkeys(cheung_emerson.models(quick=False), (0.87, 0.88)) | {
    "pure_indep": (0.76, 0.77),
    "pure_max": (0.76, 0.77),
    "untuned": (0.83, 0.86),
    "applied_indep.drop": (0.88, 0.89),
}


def plateau(size):
    return min(size, 15) / 1000


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(contrasts, "RESAMPLES", 500)


def verdicts(accuracies, gain=plateau, seeds=6):
    noise = np.random.default_rng(0).normal(0, 0.01, (seeds, len(GAMES)))
    credit = {name: {"l0": l0 + noise, "l2": l2 + noise} for name, (l0, l2) in accuracies.items()}
    gains = np.stack([gain(size) + noise for size in plan.BEAM_SIZES], axis=1)
    tests = contrasts.between_models(credit, GAMES)
    tests += contrasts.between_beams(gains, plan.BEAM_SIZES, GAMES)
    return [tuple(row[1:3]) for row in claims.verdicts(tests).rows]


def test_every_claim_holds_of_results_like_the_papers():
    assert (
        verdicts(AS_PUBLISHED, lambda size: plateau(size) - (size > 20) / 1000)
        == [("Holds", "Holds")] * 5
    )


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
    assert verdicts(AS_PUBLISHED | changes, gain)[claim] == ("Does not hold", "Does not hold")


def test_too_little_evidence_gives_no_verdict():
    without_choices = {name: each for name, each in AS_PUBLISHED.items() if "." not in name}
    found = verdicts(without_choices, seeds=2)
    assert found[0] == ("Too few seeds", "Holds")
    assert found[3] == ("Not tested", "Not tested")
