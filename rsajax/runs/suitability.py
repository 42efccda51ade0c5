"""Whether a corpus can train a network. Commands ask before they claim a workdir."""

from collections.abc import Iterable

import jax

from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Perception
from rsajax.compiling import in_float32
from rsajax.config import ListenerConfig, NetworkConfig, Profile
from rsajax.data.rounds import SPLITS, Corpus, labeled
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError
from rsajax.networks import listener as assembly
from rsajax.referents.colors import Colors
from rsajax.runs.workdir import features_of
from rsajax.training.listener_task import ListenerTask


def profile(corpus: Corpus) -> Profile:
    facts = features_of(corpus)
    return Profile(
        rounds=len(corpus.train),
        referents=float(corpus.train.present.sum(axis=1).mean()),
        parts=facts["parts"],
        are_colors=facts["are_colors"],
    )


def check_memory(network: NetworkConfig, corpus: Corpus) -> None:
    if network.memory == "survey" and not isinstance(corpus.kind, Colors):
        raise UserError("The memory of the survey knows only colors; use a model without it.")


def check(network: NetworkConfig, corpus: Corpus) -> None:
    check_memory(network, corpus)
    if not isinstance(network, ListenerConfig):
        return
    labeled(corpus.train, network.labels)
    if network.labels == "choice":
        labeled(corpus.dev, "choice")
    if has_too_large_rounds(network, corpus):
        raise UserError(
            f"This semantics takes rounds of up to {assembly.semantics_of(network).most_referents} "
            f"{corpus.kind.noun}s, and the data has larger ones; use --model=applied_indep or "
            "another."
        )


def has_too_large_rounds(listener: ListenerConfig, corpus: Corpus) -> bool:
    largest = max(getattr(corpus, split).present.sum(axis=1).max() for split in SPLITS)
    return largest > assembly.semantics_of(listener).most_referents


@in_float32
def try_users_parts(
    listeners: Iterable[ListenerConfig], vocabulary: Vocabulary, corpus: Corpus
) -> None:
    """Traces each new mix of parts on a few rounds, so that a slip in one shows at once."""
    for config in {(*each.parts.values(), each.options): each for each in listeners}.values():
        is_stock = all(part.is_built_in for part in config.parts.values())
        if is_stock or hasattr(config.parts["encoder"].code, "fetch"):
            continue
        rounds, reader = corpus.train[:8], assembly.reader_of(config, vocabulary)
        network = assembly.assemble(config, reader, **features_of(corpus))
        listener = NeuralListener(network, reader, Perception(config.features))
        task = ListenerTask.of(listener, config, rounds, rounds, {})
        try:
            jax.eval_shape(_first_loss, task, jax.random.key(0), config.dropout)
        except jax.errors.TracerBoolConversionError as error:
            raise UserError(
                "A part branches on a traced value, as nn.Dropout does on its rate; use jnp.where, "
                "or for dropout rsajax.networks.layers.drop(self, x, dropout)."
            ) from error


def _first_loss(task: ListenerTask, key: jax.Array, dropout: jax.Array) -> jax.Array:
    return task.loss(task.init(key), task.first, key, dropout)
