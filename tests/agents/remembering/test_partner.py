import dataclasses

import jax
import numpy as np
import pytest
import scipy.special

from rsajax import metrics
from rsajax.agents.neural.computer import Computer
from rsajax.agents.remembering import content, history
from rsajax.agents.remembering.partner import Partner
from rsajax.data.rounds import from_lists
from rsajax.networks import game_computer
from rsajax.referents.names import Names


def guess(rounds):
    """A stand-in for L0, which depends on each round's own referents alone."""
    if isinstance(rounds.catalog.kind, Names):
        scores = np.where(rounds.present, 0, -np.inf)
    else:
        scores = rounds.colors.sum(axis=-1)
    return scipy.special.log_softmax(scores, axis=1).astype(np.float32)


def one_game(*played):
    rounds = from_lists(*zip(*played, strict=True), Names())
    return dataclasses.replace(rounds, game=np.full(len(rounds), "", object))


@pytest.fixture(scope="module")
def rounds(demo):
    """Three games of 20, in which ten rounds come twice."""
    return demo.dev[np.r_[:10, :10, 50:60, 50:60, 100:110, 100:110]]


@pytest.fixture(scope="module", params=["nearest", "content", "dnc"])
def hear(request, keys, rounds):
    memory = {"nearest": content.Nearest, "content": content.Content, "dnc": Computer}
    memory = memory[request.param](keys)
    if request.param == "dnc":
        target = memory.referents(history.Turns(rounds, guess(rounds))[0])[0]
        step = game_computer.Step(memory.key(""), memory.key(""), target)
        start = jax.jit(game_computer.GameComputer().init)
        params = start(jax.random.key(0), game_computer.initial_state(), step)["params"]
        memory = dataclasses.replace(memory, params=params)
    return lambda rounds: Partner(memory).hear(rounds, guess(rounds))


def test_first_rounds_are_heard_as_l0_hears_them_and_repeated_ones_better(rounds, hear):
    heard, literal = hear(rounds), guess(rounds)
    np.testing.assert_array_equal(heard[::20], literal[::20])
    assert (heard - literal)[10:20, 0].min() > 0


def test_a_round_bears_on_the_later_rounds_of_its_game_alone(rounds, hear):
    referents = rounds.referents.copy()
    referents[25] = referents[25, ::-1]
    changed = (hear(dataclasses.replace(rounds, referents=referents)) != hear(rounds)).any(axis=1)
    assert changed[35]
    assert not changed[np.r_[:25, 40:60]].any()


@pytest.mark.parametrize("row", [0, 5, 15, 39])
def test_a_rounds_own_target_is_hidden_from_it(rounds, hear, row):
    referents = rounds.referents.copy()
    referents[row] = referents[row, ::-1]
    aimed_elsewhere = hear(dataclasses.replace(rounds, referents=referents))
    np.testing.assert_allclose(aimed_elsewhere[row, ::-1], hear(rounds)[row], atol=1e-5)


def test_the_rounds_of_several_games_may_be_interleaved(rounds, hear):
    order = np.arange(60).reshape(3, 20).T.ravel()
    np.testing.assert_array_equal(hear(rounds[order]), hear(rounds)[order])


@pytest.mark.parametrize("memory", [content.Nearest, content.Content])
def test_a_name_lasts_through_a_long_game_and_a_long_utterance(keys, memory):
    chatter = "um so it is the one that we had with the thing on top like a"
    filler = [(f"{chatter} {n % 40}", [f"x{n % 40}", "y"]) for n in range(300)]
    start = [(f"{chatter} wuggle", ["A", "B"]), (f"{chatter} blicket", ["B", "A"])]
    game = one_game(*start, *filler, (f"{chatter} wuggles", ["A", "B"]))
    assert np.exp(Partner(memory(keys)).hear(game, guess(game))[-1, 0]) > 0.6


@pytest.mark.parametrize("times", [2, 10])
def test_a_name_passes_to_the_referent_that_it_was_last_used_of(keys, times):
    game = one_game(("wug", ["A", "B"]), *[("wug", ["B", "A"])] * (times + 1))
    assert np.exp(Partner(content.Content(keys)).hear(game, guess(game))[-1, 0]) > 0.9


def test_a_read_touches_no_more_rounds_as_a_game_grows(keys):
    game = one_game(("the same words", ["A", "B"]))
    notes, turn = content.Content(keys).empty(), history.Turns(game, guess(game))[0]
    for _ in range(3 * content.USES):
        notes.write(turn)
    assert len(notes.matches(turn.text)) == content.USES


def test_referents_that_nothing_tells_apart_tie_and_absent_ones_stay_absent(keys):
    game = one_game(("", ["A", "B"]), ("wug", ["B", "A", "C"]), ("dax", ["C", "D", "E", "F"]))
    heard = Partner(content.Content(keys)).hear(game, guess(game))
    assert np.isneginf(heard[~game.present]).all()
    assert np.isfinite(heard[game.present]).all()
    assert metrics.credit(heard)[2] == 0.25


def test_l0_is_not_believed_about_names_that_it_never_learned(keys):
    game = one_game(("wug", ["A", "B", "C", "D"]))
    known = frozenset(Names().identify(["A", "B"]))
    literal = np.log([[0.03, 0.01, 0.95, 0.01]])
    heard = Partner(content.Content(keys), known=known).hear(game, literal)
    np.testing.assert_allclose(np.exp(heard), [[0.375, 0.125, 0.25, 0.25]])


def test_fitting_learns_names_and_not_that_a_shape_comes_once_a_repetition(keys, nicknames):
    dev, test = nicknames.dev, nicknames.test
    partner = Partner(content.Content(keys)).fit(dev, guess(dev))
    assert metrics.credit(partner.hear(test, guess(test)))[test.condition != "1"].mean() > 0.95

    # With nothing said, ruling out alone would get 34% of a repetition of eight.
    dev, test = (dataclasses.replace(x, utterances=0 * x.utterances) for x in (dev, test))
    partner = Partner(content.Content(keys)).fit(dev, guess(dev))
    assert metrics.perplexity(partner.hear(test, guess(test))[test.condition == "1"]) > 7


def test_dealing_afresh_keeps_each_referents_rounds_in_order(nicknames):
    place = np.argsort(history.afresh(nicknames.dev))
    assert all((np.diff(place[rows]) > 0).all() for rows in history.mentions(nicknames.dev))
    assert (np.diff(place) < 0).mean() > 0.3
