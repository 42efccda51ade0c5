"""Named variables, variants and parameters, against loops over the equations.

The textbook's models, with their published numbers, are the examples of docs/games.md.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.analysis.tables import Expected, Free, Game, Informative
from rsajax.errors import UserError

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random((2, 4, 3)) * (RANDOM.random((2, 4, 3)) > 0.2)  # [k, u, s]
PRIOR, COST = np.array([0.2, 0.5, 0.3]), np.array([0, 0.4, 0.1, 0.9])
K_GIVEN_S = np.array([[0.3, 0.6, 0.9], [0.7, 0.4, 0.1]])
NAMES = {"utterances": range(4), "states": range(3)}


def share(weights, axis):
    return weights / weights.sum(axis, keepdims=True)


def game(**options):
    base = {"latents": {"k": lambda state: dict(enumerate(K_GIVEN_S[:, state]))}, "alpha": 2}
    return Game(
        lambda utterance, state, k: TRUTH[k, utterance, state],
        **NAMES,
        prior=PRIOR,
        **base | options,
    )


LITERAL = share(TRUTH * PRIOR, 2)
WEIGHTS = (K_GIVEN_S * PRIOR)[:, None]
JOINT = share(share(LITERAL**2, 1) * WEIGHTS, (0, 2))


def test_a_latent_that_depends_on_the_state_is_inferred_with_it():
    assert_allclose(game().listener(), JOINT.sum(0))
    assert_allclose(game().listener(about="k"), JOINT.sum(2).T)
    assert_allclose(
        game().listener(about="k", given={"state": 1}).iloc[1:], share(JOINT[:, 1:, 1], 0).T
    )
    assert_allclose(
        game().listener(about=lambda state, k: state == k)[True], JOINT[0, :, 0] + JOINT[1, :, 1]
    )
    assert_allclose(game().speaker(), (share(LITERAL**2, 1) * K_GIVEN_S[:, None]).sum(0))
    assert_allclose(game().speaker(given={"k": 1}), share(LITERAL[1] ** 2, 0))


@pytest.mark.parametrize(
    ("utility", "appeal"),
    [
        (Informative(), JOINT.sum(0, keepdims=True) + 0 * JOINT),
        (Informative(["state", "k"]), JOINT),
        (
            Informative(given="k") + Informative("k", weight=3),
            share(JOINT, 2) * JOINT.sum(2, keepdims=True) ** 3,
        ),
        (Expected(lambda state, actual: state == actual), np.exp(JOINT.sum(0)) + 0 * JOINT),
        (Expected([5, 0, 1]), np.exp(JOINT.sum(0) @ [5, 0, 1])[:, None] + 0 * JOINT),
    ],
)
def test_a_second_speaker_may_want_anything(utility, appeal):
    joint = share(share(appeal**2, 1) * WEIGHTS, (0, 2))
    answer = game(utility=[Informative(), utility]).listener(depth=2, about=["k", "state"])
    assert_allclose(answer, joint.swapaxes(0, 1).reshape(4, 6), atol=1e-12)


def test_an_unsure_speaker_matches_the_array_function():
    literal = rsa.literal_listener(rsa.safe_log(TRUTH[0]), log_prior=np.log(PRIOR))
    beliefs = rsa.safe_log(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]]) * PRIOR)
    unsure = Game(TRUTH[0], **NAMES, prior=PRIOR, knows=lambda state: state < 2, cost=COST)
    expected = np.exp(rsa.uncertain_speaker(literal, beliefs, alpha=3, cost=COST))
    assert_allclose(unsure.speaker(alpha=3), expected, atol=1e-6)


@pytest.mark.parametrize(
    "option", [{}, {"scale_cost": True}, {"rate_distortion": True}, {"literal_prior": False}]
)
def test_a_plain_game_is_the_recursion_of_rsa(option):
    weights = TRUTH[1] + 0.1
    plain = Game(
        TRUTH[0],
        **NAMES,
        prior=PRIOR,
        cost=COST,
        utterance_prior=lambda utterance, state: weights[utterance, state],
        **option,
    )
    arrays = {
        "cost": plain.cost,
        "log_prior": plain.log_prior,
        "log_utterance_prior": np.log(weights),
    }
    expected = rsa.recurse(plain.log_meaning, depth=3, alpha=1.5, **arrays, **option)
    assert_allclose(plain.listener(depth=3, alpha=1.5), np.exp(expected), atol=1e-5)


def test_the_prior_may_be_at_any_level_and_the_chain_may_start_from_a_speaker():
    plain, listener = Game(TRUTH[0], **NAMES, prior=PRIOR), share(TRUTH[0], 1)
    assert_allclose(plain.replace(prior_at="last").listener(depth=0), listener)
    for prior in PRIOR, 1:
        listener = share(share(listener, 0) * prior, 1)
    assert_allclose(plain.replace(prior_at=[1]).listener(depth=2), listener)
    inverted = share(share(TRUTH[0], 0) * PRIOR, 1)
    assert_allclose(plain.replace(starts_with="speaker").listener(depth=0), inverted)


@pytest.mark.parametrize("seed", range(5))
def test_reordering_only_reorders_at_any_depth(seed):
    random = np.random.default_rng(seed)
    truth = random.random((3, 6, 5)) > 0.4

    def listener(order):
        return Game(
            lambda utterance, state, k: truth[k, utterance, state],
            utterances=order(6),
            states=order(5),
            latents={"k": order(3)},
            prior=lambda state: 1 + state % 2,
        ).listener(depth=40, alpha=6)

    plain = listener(np.arange)
    assert_allclose(listener(random.permutation).reindex_like(plain), plain, atol=1e-12)


@pytest.mark.parametrize("latents", [{}, {"mood": {"calm": 0.3, "cross": 0.7}}])
@pytest.mark.parametrize("alpha", [10, math.inf])
def test_states_that_no_word_separates_keep_their_prior_odds(latents, alpha):
    lexicon = {"none": [0], "some": [1, 2, 3], "all": [3], "silence": [0, 1, 2, 3]}
    apples = Game(lexicon, prior=[0.1, 0.4, 0.3, 0.2], latents=latents)
    assert_allclose(
        apples.listener(depth=30, alpha=alpha).loc["some"], [0, 4 / 7, 3 / 7, 0], atol=1e-9
    )


def test_objects_with_attributes_come_as_a_frame_or_as_dicts():
    things = pd.DataFrame(
        {"color": ["blue", "blue", "green"], "form": ["square", "circle", "square"]}
    )
    for states in things, things.to_dict("records"):
        words = ["blue", "green", "square", "circle"]
        shapes = Game(
            lambda utterance, color, form: utterance in (color, form),
            utterances=words,
            states=states,
        )
        assert_allclose(shapes.listener(about="form").loc["blue"], [0.6, 0.4])


def test_a_part_of_no_weight_allows_a_white_lie():
    def polite(weight):
        utility = Informative(weight=weight) + Expected(weight=1 - weight)
        return Game({"bad": [0], "good": [1]}, utility=utility).speaker().loc["good", 0]

    assert (polite(0.01), polite(0)) == (0, pytest.approx(1 / (1 + math.exp(-1))))


@pytest.mark.slow
@pytest.mark.parametrize("x64", [False, True])
def test_parameters_anywhere_give_the_same_traced_and_have_gradients(x64):
    everywhere = Game(
        lambda utterance, state, theta, x: (
            utterance == "-" or jax.nn.sigmoid(x["slope"] * (state - theta))
        ),
        utterances=["tall", "-"],
        states=range(6),
        latents={"theta": lambda p: {1: p, 3: 1 - p, 4: 0.2}},
        prior=lambda state, p: p**state,
        cost=lambda x: {"tall": x["cost"]},
        utility=Informative(lambda state: state // 2, weight="p") + Expected(weight=0.1),
        knows=lambda state: min(state, 4),
        params={"p": Free(0, 1), "alpha": Free(0), "x": {"slope": Free(start=2), "cost": 0.5}},
    )

    def belief(p):
        return everywhere.at(p=p, alpha=3 * p, x={"slope": 4 * p}).log_listener()[0, 2]

    with jax.enable_x64(x64):
        value, slope = jax.jit(jax.value_and_grad(belief))(0.6)
        assert_allclose(value, belief(0.6), rtol=1e-4)
    with jax.enable_x64(True):
        assert_allclose(slope, (belief(0.6001) - belief(0.5999)) / 0.0002, rtol=5e-3)


@pytest.mark.parametrize(
    "meaning",
    [
        lambda utterance, state, x: x ** abs(utterance - state),
        lambda utterance, state, x: x if utterance > state else 1 - x,
        lambda utterance, state, x: x if str(state) in "0123" else x**utterance,
        lambda x: x ** np.subtract.outer(np.arange(4.0), np.arange(4)),
    ],
    ids=["arithmetic", "a branch", "text", "a whole table"],
)
def test_any_python_gives_the_same_under_jit(meaning):
    numbers = Game(meaning, utterances=range(4), states=range(4), params={"x": Free(0, 1)})
    traced = jax.jit(lambda x: numbers.at(x=x).log_listener())(0.3)
    assert_allclose(np.exp(traced), numbers.at(x=0.3).listener(), atol=1e-6)


def test_a_game_may_be_built_under_jit():
    def listener(x):
        return Game(
            lambda u, s: x if u == s else 1 - x, utterances=[0, 1], states=[0, 1], prior=[x, 0.5]
        ).log_listener(alpha=x)

    assert_allclose(jax.jit(listener)(0.8), listener(0.8), rtol=1e-5)


def test_the_program_does_not_grow_with_a_numeric_variable():
    def size(count):
        soft = Game(
            lambda utterance, state, x: jnp.exp(-x * (utterance - state) ** 2),
            utterances=range(5),
            states=range(count),
            params={"x": 0.1},
        )
        return len(jax.make_jaxpr(lambda x: soft.at(x=x).log_listener())(0.2).eqns)

    assert size(6) == size(60)


def in_context():
    return Game(lambda u, s: u in s, utterances=["a"], states=lambda n: ["a" * n], context="n")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: game().listener(about="stat"), "did you mean 'state'"),
        (lambda: game().listener(given={"k": 2}), "Unknown k 2"),
        (lambda: game().listener(k=1), "use given="),
        (lambda: game(latent={}), "did you mean 'latents'"),
        (lambda: game(cost=lambda utterance, stat: 0), "did you mean 'state'"),
        (
            lambda: game(latents={"k": [0], "scope": [0]}, cost=lambda scop: 0),
            "did you mean 'scope'",
        ),
        (lambda: game(latents={"k": lambda j: [0], "j": lambda k: [0]}), "depend on themselves"),
        (lambda: game().replace(prior=lambda state, k: 1), "keep one way"),
        (lambda: game(latents={"k": {0: -1, 1: 2}}), "prior of k, the entry for 0 is -1"),
        (lambda: game(latents={"k": {0: 0, 1: 0}}), "is 0 for every"),
        (lambda: game(latents={"k": [0], "state": [0]}), "'state' is taken"),
        (lambda: game(utility=Informative("k")).listener(), "higher speaker"),
        (lambda: game(alpha=Free(0)), "name it in params"),
        (lambda: game(unsure="sample"), "did you mean 'samples'"),
        (lambda: game(params={"beta": 1}).at(bta=2), "did you mean 'beta'"),
        (lambda: in_context().listener(), r"game.at\(n="),
        (
            lambda: jax.jit(
                lambda x: game(params={"x": 1}, cost=lambda x: math.exp(x)).at(x=x).log_speaker()
            )(1.0),
            "jax.numpy",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


@pytest.mark.parametrize("partner", ["speaker", "listener"])
def test_a_history_updates_a_lasting_latent_as_rsa_does(partner):
    soft = TRUTH + 0.1
    plain = Game(
        lambda k: soft[k],
        **NAMES,
        latents={"k": {0: 1, 1: 3}},
        context="past",
        params={"d": Free(0, 1)},
    )
    rounds, chain = [(0, 1), (2, 2), (0, 1)], rsa.levels(np.log(soft))
    agent = chain.speakers[0] if partner == "speaker" else chain.listeners[1]
    belief = rsa.update_belief(agent, rounds, log_latent_prior=np.log([1, 3]), decay=0.6)
    learned = plain.after("past", about="k", partner=partner, decay="d").at(past=rounds)
    assert_allclose(learned.at(d=0.6).belief("k"), np.exp(belief), rtol=1e-5)
    joint = rsa.joint_listener(chain.speakers[0], log_latent_prior=belief)
    traced = jax.jit(lambda d: learned.at(d=d).log_listener())(0.6)
    assert_allclose(traced, rsa.marginalize(joint, axis=0), rtol=1e-4)


@pytest.mark.parametrize(
    "lexicon",
    [
        lambda utterance: True if utterance == "any" else [False, True],
        lambda utterance: 1.0 if utterance == "any" else [1],
        {"any": True, "one": 1},
    ],
)
def test_a_row_of_truth_values_is_not_taken_for_the_names_of_states(lexicon):
    names = {"utterances": iter(["any", "one"]), "states": iter([0, 1])}
    assert_allclose(Game(lexicon, **names).replace(alpha=2).lexicon, [[1, 1], [0, 1]])


def test_a_cost_may_be_a_table_by_utterance_and_state():
    cost = pd.DataFrame({"b": [np.log(4), 0], "a": [0, 0]}, ["pink", "red"])
    speaker = Game({"red": ["a", "b"], "pink": ["b"]}, cost=cost).speaker()
    assert_allclose(speaker["b"], [2 / 3, 1 / 3])


def test_games_made_in_a_loop_keep_their_own_values():
    lexicon = {"red": [0, 1], "pink": [1]}
    games = [Game(lexicon, literal_prior=lambda state: odds**state) for odds in (1, 3)]  # noqa: B023
    assert [each.listener(depth=0).loc["red", 1] for each in games] == pytest.approx([0.5, 0.75])
