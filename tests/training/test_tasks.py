import dataclasses
import functools

import chex
import jax
import numpy as np
import pytest

from rsajax import scoring
from rsajax.agents import listener as listening
from rsajax.agents import speaker as speaking
from rsajax.agents.dyad import _reason
from rsajax.agents.perception import Perception
from rsajax.agents.readers import WordReader
from rsajax.agents.utterances import Utterances
from rsajax.config import MODELS, ListenerConfig, SpeakerConfig
from rsajax.data.tokens import Vocabulary
from rsajax.training import steps
from rsajax.training.tasks import ListenerTask, SpeakerTask


def agent_and_task(config, demo):
    vocabulary, colors = Vocabulary.build(demo.train.utterances), Perception(config.features)
    if isinstance(config, SpeakerConfig):
        agent, task = speaking.LiteralSpeaker(config, vocabulary, colors), SpeakerTask
    else:
        agent, task = (
            listening.LiteralListener(config, WordReader(vocabulary), colors),
            ListenerTask,
        )
    return agent, task.of(agent, demo.train, demo.dev, {})


def test_an_epoch_has_each_round_once_in_batches_that_change(demo):
    _, task = agent_and_task(ListenerConfig(), demo)
    task = jax.device_put(task)
    first, second = (np.asarray(task.batches(jax.random.key(seed), 0).example) for seed in (0, 1))
    assert sorted(first[first >= 0]) == list(range(len(demo.train)))
    assert (first != second).mean() > 0.9
    np.testing.assert_array_equal(task.text.length[first], task.text.length[second])


@pytest.fixture(scope="module")
def wordy(demo):
    """Games with some 500 words, far more than a batch holds."""
    random = np.random.default_rng(0)

    def reworded(rounds):
        ranks = random.zipf(1.2, size=(len(rounds), 5)) % 600
        said = [" ".join(f"w{rank}" for rank in row[: random.integers(1, 6)]) for row in ranks]
        return dataclasses.replace(rounds, utterances=np.array(said, object))

    return dataclasses.replace(demo, train=reworded(demo.train), dev=reworded(demo.dev[:50]))


@pytest.mark.parametrize("config", [ListenerConfig(), SpeakerConfig()], ids=["listener", "speaker"])
def test_no_batch_has_more_words_than_its_layout_allows(config, wordy):
    _, task = agent_and_task(config, wordy)
    draw = jax.jit(type(task).batches)
    for seed in range(3):
        epoch = jax.device_get(draw(task, jax.random.key(seed), seed))
        reach = (0, 1) if isinstance(config, SpeakerConfig) else (0,)
        rows = [task.text.rows(batch, ahead=ahead) for batch in epoch for ahead in reach]
        most = max(len({*range(64), *tokens.tolist()}) for tokens in rows)
        assert most <= epoch.layout.words < task.text.flat.max() / 2


def test_the_sampled_softmax_averages_to_the_whole_one(wordy):
    _, task = agent_and_task(SpeakerConfig(width=8), wordy)

    def exact(params, task):
        script = task._script(task.plan[0])
        return script.surprisals(task.network, params).mean(where=script.layout.position >= 0)

    def sampled(params, task):
        keys = jax.random.split(jax.random.key(1), 400)
        return jax.lax.map(lambda key: task.loss(params, task.plan[0], key, None), keys).mean()

    params = jax.jit(SpeakerTask.init)(task, jax.random.key(0))
    params["output"]["bias"] = -np.log(np.arange(1, len(params["output"]["bias"]) + 1, dtype="f4"))
    both = [jax.jit(jax.value_and_grad(loss))(params, task) for loss in (sampled, exact)]
    chex.assert_trees_all_close(*both, atol=2e-3)
    # The words that are seldom drawn are each too unlikely to show above.
    pressures = [float(gradient["output"]["bias"][300:].clip(0).sum()) for _, gradient in both]
    assert pressures[0] == pytest.approx(pressures[1], rel=0.03)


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
        params["sigma"]["bias"] = -2 * diagonal  # Σ is now minus the identity
        return jax.grad(task.loss)(params, task.plan[0], key, None)["sigma"]["bias"] @ diagonal

    assert slope_of_sigma(task) < -1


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
    search = functools.partial(speaking._search, (speaker.network, 15, (16, 4)))
    assert lowered(search, speaker.voice, *speaker.view(rounds)) == both
    ((query, _),) = listener.queries(Utterances.of(rounds.utterances), colors=3)
    judge = functools.partial(listening._judge, listener.network)
    assert lowered(judge, listener.copies, query, *speaker.view(rounds)) == both
    assert lowered(functools.partial(_reason, 1), np.zeros((8, 46, 3), "f4"), 1.0) == both
