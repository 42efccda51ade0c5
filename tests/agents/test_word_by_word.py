import dataclasses
import itertools

import numpy as np
import pytest
from scipy.special import softmax
from table_decoder import BEFORE, TableDecoder

from rsajax import agents
from rsajax.agents import alternatives
from rsajax.data.rounds import from_lists
from rsajax.data.tokens import END, START
from rsajax.errors import UserError
from rsajax.referents.names import Names

WORDS = {"the": 4, "red": 5, "dress": 6, "object": 7}
ROUNDS = from_lists([""] * 3, [["0", "1", "2"], ["1", "0", "2"], ["2", "0"]], Names())


@dataclasses.dataclass
class TableSpeaker:
    """Its context is its target's name, which is a number."""

    decoder: TableDecoder

    def contexts(self, rounds):
        return rounds.labels[:, 0].astype(np.int32)

    def text(self, tokens):
        return " ".join(list(WORDS)[token - 4] for token in tokens if token != END)

    def tokens(self, text):
        return [*map(WORDS.get, text.split()), END], 0.0


@pytest.fixture(scope="module")
def literal():
    return TableSpeaker(TableDecoder.random(3, tuple(WORDS.values()), spread=2))


def brute_force(literal, context, text, alpha):
    """Each step from the probabilities of whole prefixes, with nothing carried along."""
    table = softmax(literal.decoder.logits.astype(float), axis=-1)[list(map(int, context))]
    tokens, product = [BEFORE, START, *literal.tokens(text)[0]], 1.0
    for place in range(2, len(tokens)):
        prefix = np.ones(len(context))
        for earlier in range(2, place):
            prefix *= table[:, *tokens[earlier - 2 : earlier + 1]]
        s0 = table[:, *tokens[place - 2 : place]]
        joint = prefix[:, None] * s0
        weights = s0[0] * (joint[0] / joint.sum(axis=0).clip(1e-300)) ** alpha
        product *= weights[tokens[place]] / weights.sum()
    return np.log(product)


def likelihoods(speaker, texts, rounds=ROUNDS):
    return speaker.log_likelihood(agents.fixed(texts)(rounds), rounds)


@pytest.mark.parametrize("alpha", [0, 1, 3.5])
def test_its_likelihood_equals_brute_force(literal, alpha):
    texts = [" ".join(words) for n in range(4) for words in itertools.product(WORDS, repeat=n)]
    expected = [[brute_force(literal, c, text, alpha) for text in texts] for c in ROUNDS.contexts]
    found = likelihoods(agents.incremental(literal, alpha=alpha), texts)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_what_is_absent_has_no_probability(literal):
    said = agents.Utterances.of_lists([["red", "the"], [], ["red"]])
    found = agents.incremental(literal).log_likelihood(said, ROUNDS)
    assert np.isfinite(found).tolist() == [[True, True], [False, False], [True, False]]


def test_beam_search_needs_no_change(literal):
    said, scores = alternatives.likeliest(agents.incremental(literal, alpha=2), ROUNDS, 4)
    for context, texts, found in zip(ROUNDS.contexts, said.tolist(), scores, strict=True):
        expected = [brute_force(literal, context, text, 2) for text in texts]
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_figure_1_of_cohn_gordon_goodman_and_potts_2019():
    # S0 picks evenly among the true next words, so its surprisal favors none. After "the", the
    # listener's odds are 4:2:1, and with those its beliefs about each prefix are the paper's.
    table = np.zeros((3, 8, 8, 8), np.float32)
    the, red, dress, thing = WORDS.values()
    table[..., END] = 1
    table[:, BEFORE, START] = table[:, START, the] = table[:, the, red] = 0
    table[:, BEFORE, START, the], table[:, BEFORE, START, thing] = [1, 0.5, 0.25], [0, 0.5, 0.75]
    table[:, START, the, dress], table[:, START, the, red] = [0.5, 1, 0], [0.5, 0, 1]
    table[:, the, red, dress], table[:, the, red, thing] = [0.5, 0, 0], [0.5, 1, 1]
    with np.errstate(divide="ignore"):
        decoder = TableDecoder.random(3, tuple(WORDS.values())).replace(logits=np.log(table))
    speaker = agents.incremental(TableSpeaker(decoder))
    rounds = from_lists([""] * 3, [list("012"), list("102"), list("201")], Names())
    texts = ["the dress", "the red dress", "the red object"]
    found = softmax(likelihoods(speaker, texts, rounds), axis=1)
    np.testing.assert_allclose(found, [[3 / 7, 8 / 21, 4 / 21], [1, 0, 0], [0, 0, 1]], atol=1e-5)

    drawn = alternatives.drawn(speaker, rounds, 2000, seed=0).tolist()[0]
    np.testing.assert_allclose([drawn.count(text) / 2000 for text in texts], found[0], atol=0.04)


def test_at_alpha_0_a_trained_speaker_is_itself(demo_run, demo):
    rounds, texts = demo.dev[:4], ["blue", "the darker green", "xyzzy one"]
    found = likelihoods(agents.incremental(demo_run.speaker, alpha=0), texts, rounds)
    np.testing.assert_allclose(found, likelihoods(demo_run.speaker, texts, rounds), atol=1e-4)


@pytest.mark.parametrize("alpha", [-1, np.nan, np.inf])
def test_a_senseless_alpha_is_refused(literal, alpha):
    with pytest.raises(UserError, match="0 or more"):
        agents.incremental(literal, alpha=alpha)
