import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from rsajax import agents
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents.names import Names

FACES = ["plain", "glasses", "glasses hat"]


class Mentions:
    """Says any word of its prompt, each as often."""

    def __init__(self):
        self.batches = []

    def __call__(self, prompts, continuations):
        self.batches.append(list(zip(prompts, continuations, strict=True)))
        return [-np.log(len(p.split())) if c in p.split() else -np.inf for p, c in self.batches[-1]]

    def sample(self, prompts, seed):
        random = np.random.default_rng(seed)
        return [random.choice(prompt.split()) for prompt in prompts]


def target(context):
    return context[0]


def test_it_is_a_listener_and_a_source_of_alternatives():
    speaker = agents.prompted(Mentions(), target)
    l0 = agents.inverted(speaker)
    np.testing.assert_allclose(agents.ask(l0, "glasses", FACES), [0, 2 / 3, 1 / 3], atol=1e-6)
    # S1 says "glasses" of the second face always, and of the third 1/3 : 1 against "hat".
    l2 = agents.pragmatic(l0, agents.samples(speaker, 20))
    found = agents.ask(l2, ["glasses", "hat"], FACES)
    np.testing.assert_allclose(found, [[0, 0.8, 0.2], [0, 0, 1]], atol=1e-6)


def test_each_pair_is_asked_about_once_in_batches():
    model, rounds = Mentions(), from_lists([""] * 3, [FACES, FACES, FACES[::-1]], Names())
    speaker = agents.prompted(model, target, batch_size=3)
    said = agents.Utterances.of_lists([["plain", "hat", "plain"], ["hat"], ["hat", "plain"]])
    for _ in range(2):
        found = np.exp(speaker.log_likelihood(said, rounds))
        np.testing.assert_allclose(found, [[1, 0, 1], [0, 0, 0], [0.5, 0, 0]])
    assert [len(batch) for batch in model.batches] == [3, 1]
    agents.prompted(model, target, scores=speaker.scores).log_likelihood(said, rounds)
    assert len(model.batches) == 2


def test_the_prompts_do_not_give_away_the_target():
    def asked(faces):
        speaker = agents.prompted(Mentions(), " ".join)
        agents.ask(agents.inverted(speaker), "hat", faces)
        return set(speaker.scores)

    assert asked(FACES) == asked(FACES[::-1]) == asked([*FACES[1:], FACES[0]])


def test_samples_follow_their_seed_and_an_empty_one_is_absent():
    rounds, sample = from_lists([""], [FACES], Names()), mock.Mock(wraps=Mentions().sample)
    speaker = agents.prompted(Mentions(), target, sample=sample)
    first, again, other = (agents.samples(speaker, 20, seed=s)(rounds).tolist() for s in (0, 0, 1))
    assert first == again != other
    assert sample.call_count == 2
    terse = agents.prompted(Mentions(), target, sample=lambda prompts, seed: [" a", " "] * 3)
    assert agents.samples(terse, 2)(rounds).tolist() == [[["a", None]] * 3]
    with pytest.raises(UserError, match="one string for each"):
        agents.samples(terse, 3)(rounds)


@pytest.mark.parametrize(
    ("score", "prompt", "message"),
    [
        (lambda *_: [0.5] * 3, target, "at most 0"),
        (lambda *_: [np.nan] * 3, target, "gave nan"),
        (lambda *_: -1.0, target, "one log-probability for each"),
        (Mentions(), list, "return text"),
        ("gpt2", target, "two functions"),
    ],
)
def test_bad_functions_are_refused(score, prompt, message):
    with pytest.raises(UserError, match=message):
        agents.ask(agents.inverted(agents.prompted(score, prompt)), "hat", FACES)


def test_what_it_cannot_do_is_refused():
    rounds, speaker = from_lists([""], [FACES], Names()), agents.prompted(max, target)
    with pytest.raises(UserError, match="only scores"):
        agents.samples(speaker, 2)(rounds)
    with pytest.raises(UserError, match="no decoder"):
        agents.beams(speaker, 2)(rounds)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"rsajax\[transformers\]"):
        agents.causal_lm("any")


@pytest.mark.slow
def test_the_agents_and_a_loaded_run_import_nothing_that_they_do_not_use():
    code = (
        "import sys, rsajax.agents; rsajax.load();"
        "assert not {'torch', 'transformers', 'huggingface_hub', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
