import dataclasses
import functools

import chex
import jax
import numpy as np
import pytest

from rsajax import rsa, scoring
from rsajax.agents import Utterances
from rsajax.agents.decoding import beam
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Perception
from rsajax.agents.neural.speaker import NeuralSpeaker, Script
from rsajax.config import MODELS, ListenerConfig, SpeakerConfig
from rsajax.data.rounds import ABSENT
from rsajax.data.tokens import Vocabulary
from rsajax.networks.listener import assemble, reader_of
from rsajax.networks.speaker import Speaker
from rsajax.training import steps
from rsajax.training.listener_task import ListenerTask
from rsajax.training.speaker_task import SpeakerTask

each_network = pytest.mark.parametrize(
    "config", [ListenerConfig(), SpeakerConfig()], ids=["listener", "speaker"]
)


def agent_and_task(config, demo):
    vocabulary, perceive = Vocabulary.build(demo.train.utterances), Perception(config.features)
    if isinstance(config, SpeakerConfig):
        agent = NeuralSpeaker(Speaker(config, len(vocabulary)), vocabulary, perceive)
        return agent, SpeakerTask.of(agent, demo.train, demo.dev, {})
    reader = reader_of(config, vocabulary)
    agent = NeuralListener(assemble(config, reader, parts=1, feature_size=54), reader, perceive)
    return agent, ListenerTask.of(agent, config, demo.train, demo.dev, {})


@jax.jit
def draw(task, seed, epoch):
    return task.batches(jax.random.key(seed), epoch)


def test_an_epoch_has_each_round_once_in_batches_that_change(demo):
    _, task = agent_and_task(ListenerConfig(), demo)
    (first,), (second,) = ([np.asarray(x.batch.example) for x in draw(task, n, 0)] for n in (0, 1))
    assert sorted(first[first >= 0]) == list(range(len(demo.train)))
    assert (first != second).mean() > 0.9
    np.testing.assert_array_equal(task.text.length[first], task.text.length[second])


@each_network
def test_odd_rounds_have_shapes_of_their_own_and_still_come_once_an_epoch(config, demo):
    usual = demo.train[:300]
    utterances = usual.utterances.copy()
    referents = np.pad(usual.referents, [(0, 0), (0, 37)], constant_values=ABSENT)
    utterances[[5, 6, 200]], referents[[6, 7, 8]] = "blue " * 600, np.arange(40)
    odd = dataclasses.replace(usual, utterances=utterances, referents=referents)
    _, task = agent_and_task(config, dataclasses.replace(demo, train=odd))
    for seed in range(2):
        lots = jax.device_get(draw(task, seed, seed))
        members = [sorted(lot.batch.example[lot.batch.example >= 0]) for lot in lots]
        assert dict(zip(map(tuple, members), (lot.width for lot in lots), strict=True)) == {
            (6,): 40,
            (7, 8): 40,
            (5, 200): 3,
            tuple(sorted({*range(300)} - {5, 6, 7, 8, 200})): 3,
        }
        assert sum(map(len, members)) == 300
        assert task.steps == sum(len(lot.batch) for lot in lots)
        for batch in (batch for lot in lots for batch in lot.batch):
            real, layout = batch.example[batch.example >= 0], batch.layout
            rows = np.bincount(layout.owner[layout.position >= 0])
            assert rows.tolist() == task.text.length[real].tolist()


@pytest.fixture(scope="module")
def wordy(demo):
    """Games with some 500 words, far more than a batch holds."""
    random = np.random.default_rng(0)

    def reworded(rounds):
        ranks = random.zipf(1.2, size=(len(rounds), 5)) % 600
        said = [" ".join(f"w{rank}" for rank in row[: random.integers(1, 6)]) for row in ranks]
        return dataclasses.replace(rounds, utterances=np.array(said, object))

    return dataclasses.replace(demo, train=reworded(demo.train), dev=reworded(demo.dev[:50]))


@each_network
def test_no_batch_has_more_words_than_its_layout_allows(config, wordy):
    _, task = agent_and_task(config, wordy)
    for seed in range(3):
        (epoch,) = (lot.batch for lot in jax.device_get(draw(task, seed, seed)))
        reach = (0, 1) if isinstance(config, SpeakerConfig) else (0,)
        rows = [task.text.rows(batch, ahead=ahead) for batch in epoch for ahead in reach]
        most = max(len({*range(64), *tokens.tolist()}) for tokens in rows)
        assert most <= epoch.layout.words < task.text.flat.max() / 2


@pytest.mark.slow
def test_the_sampled_softmax_averages_to_the_whole_one(wordy):
    _, task = agent_and_task(SpeakerConfig(width=8), wordy)

    def exact(params, task):
        script = Script.of(task.first.batch, task.text, task.first.batch.example)
        surprisals = script.surprisals(task.network, params, task.scenes)
        return surprisals.mean(where=script.layout.position >= 0)

    def sampled(params, task):
        keys = jax.random.split(jax.random.key(1), 400)
        return jax.lax.map(lambda key: task.loss(params, task.first, key, None), keys).mean()

    params = jax.jit(SpeakerTask.init)(task, jax.random.key(0))
    params["output"]["bias"] = -np.log(np.arange(1, len(params["output"]["bias"]) + 1, dtype="f4"))
    both = [jax.jit(jax.value_and_grad(loss))(params, task) for loss in (sampled, exact)]
    chex.assert_trees_all_close(*both, atol=2e-3)
    # The words that are seldom drawn are each too unlikely to show above.
    pressures = [float(gradient["output"]["bias"][300:].clip(0).sum()) for _, gradient in both]
    assert pressures[0] == pytest.approx(pressures[1], rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        *(MODELS[name].listeners[0] for name in ("pure_max", "applied_correlated")),
        ListenerConfig(recursion=4, recombination=0.1, comparison=True, features="lab"),
    ],
    ids=["pure_max", "applied_correlated", "through_rsa"],
)
def test_listeners_learn_the_demo_games(config, demo):
    epochs = 2 if config.recursion else 8
    config = config.replace(learning_rate=1e-3, epochs=epochs, averaging=0, width=32)
    _, task = agent_and_task(config, demo)

    # Comparing colors is slow enough to repay the optimizing that the tests otherwise skip.
    options = {"xla_backend_optimization_level": 2} if config.comparison else {}

    @functools.partial(jax.jit, compiler_options=options)
    def accuracy(task):
        def epoch(number, state):
            return steps.train(
                config, task, number * task.steps, (number + 1) * task.steps, state=state
            )

        state = steps.start(config, task, steps.Member.of(config, seed=0))
        return task.check(jax.lax.fori_loop(0, config.epochs, epoch, state).params)[1]

    assert accuracy(task) > 0.55


def test_a_clamped_listener_whose_scores_are_all_positive_is_led_back(demo):
    _, task = agent_and_task(ListenerConfig(semantics="clamped", width=8), demo)
    key = jax.random.key(0)

    @jax.jit
    def slope_of_sigma(task):
        params = task.init(key)
        diagonal = scoring.identity_triangle(54)
        params["head"]["sigma"]["bias"] = -2 * diagonal  # Σ is now minus the identity
        return (
            jax.grad(task.loss)(params, task.first, key, None)["head"]["sigma"]["bias"] @ diagonal
        )

    assert slope_of_sigma(task) < -1


@pytest.mark.slow
def test_training_beam_search_and_l2_lower_for_accelerators(demo):
    both = "tpu", "cuda"

    def lowered(function, *args):
        return jax.export.export(jax.jit(function), platforms=both)(*args).platforms

    def one_step_each(config, task, states):
        return jax.vmap(functools.partial(steps.train, config, task, 0, 1))(state=states)

    model, rounds, agents = MODELS["base_clamped"], demo.dev[:8], []
    for config in (*model.listeners, model.speaker):
        agent, task = agent_and_task(config, demo)
        members = jax.tree.map(lambda number: np.stack([number] * 2), steps.Member.of(config, 0))
        states = jax.eval_shape(
            jax.vmap(functools.partial(steps.start, config), (None, 0)), task, members
        )
        assert lowered(functools.partial(one_step_each, config), task, states) == both
        params = jax.tree.map(lambda array: np.zeros(array.shape[1:], array.dtype), states.params)
        agents.append(dataclasses.replace(agent, copies=(params,)))
    listener, speaker = agents
    options = {"beam_size": 15, "max_words": 20, "tiles": (16, 4)}
    search, scenes = functools.partial(beam.search_batch, **options), speaker.contexts(rounds)
    assert lowered(search, speaker.decoder, scenes[np.arange(8)]) == both
    ((query, _),) = listener.queries(Utterances.of(rounds.utterances), scenes)

    def judge(query, params, scenes):
        return query.judge(listener.network, params, scenes)

    assert lowered(judge, query, *listener.copies, scenes) == both
    assert lowered(rsa.recurse, np.zeros((8, 46, 3), "f4")) == both
