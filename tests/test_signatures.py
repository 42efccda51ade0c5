import pytest

import rsajax
from rsajax.analysis.tables import Game
from rsajax.config import registry

# The annotations name what only a type checker would import.
# ruff: noqa: F821

Real = float


def test_a_games_meaning_may_have_annotations_that_cannot_be_evaluated():
    def meaning(utterance: Word, state: Count) -> Truth:
        return state == 2 if utterance == "all" else state > 0

    game = Game(meaning, utterances=["some", "all"], states=[1, 2])
    assert game.listener().loc["some", 1] == pytest.approx(0.75)


@pytest.mark.usefixtures("own_parts")
def test_so_may_a_part_whose_settings_keep_their_types():
    @rsajax.register("semantics", "annotated")
    def annotated(scores: Scores, present: Mask, *, power: Real = 2, steps: int = 3): ...

    settings = registry.lookup("semantics", "annotated").settings
    assert {name: each.kind for name, each in settings.items()} == {"power": float, "steps": int}
