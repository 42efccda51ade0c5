"""What each of a dyad's agents makes of some rounds, and what dev decides about them."""

import dataclasses
from collections.abc import Mapping
from typing import cast

import numpy as np

from rsajax.agents import blends, calibration, listeners
from rsajax.agents.dyad import Dyad
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.remembering.partner import Partner
from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds
from rsajax.training import progress

type Predictions = dict[str, np.ndarray]


def predict(
    dyad: Dyad,
    rounds: Rounds,
    said: Utterances,
    *,
    blend: bool,
    partner: Partner | None,
    fit_to: np.ndarray | None = None,
) -> Predictions:
    """Each agent's log-probabilities [N, S], and the first listener's raw `scores`.

    Args:
        said: The speaker's own utterances, for `joint`.
        fit_to: Dev's answers. The dyad's `sharpness` and any `blend_weights` are then fitted to
            them, and returned too.
    """
    heard = Utterances.of(rounds.utterances)
    both = heard.beside(said)  # alone, each seed's few utterances would need programs of their own
    judgments = [cast(NeuralListener, each).judge(both, rounds) for each in dyad.listeners]
    members, joint = ([each.log_probs[:, column] for each in judgments] for column in (0, 1))
    found = {"scores": judgments[0].scores[:, 0]}
    if fit_to is not None:
        found["sharpness"] = np.array(
            calibration.safe_sharpness(listeners.consensus(members), fit_to)
        )
        dyad = with_fit(dyad, found)
    with progress.timed("L2"):
        found["l0"] = listeners.consensus(members, dyad.sharpness)
        found["l2"] = dyad.pragmatic()(heard, rounds)
    found["joint"] = listeners.consensus(joint, dyad.sharpness)
    if partner:
        found["game"] = partner.hear(rounds, found["l0"])
    if blend:
        found["l1"] = listeners.inverted(dyad.speaker)(heard, rounds)
        ingredients = blends.ingredients(members, found["l1"], found["l2"])
        if fit_to is not None:
            found["blend_weights"] = calibration.blend_weights(ingredients, fit_to)
            dyad = with_fit(dyad, found)
        found["blend"] = np.asarray(blends.blend(ingredients, dyad.blend_weights))
    return found


def with_fit(dyad: Dyad, dev: Mapping[str, np.ndarray]) -> Dyad:
    sharpness = float(dev.get("sharpness", 1))
    return dataclasses.replace(dyad, sharpness=sharpness, blend_weights=dev.get("blend_weights"))
