"""Whether a corpus can train a network. Commands ask before they claim a workdir."""

from rsajax import truth
from rsajax.config import ListenerConfig, NetworkConfig
from rsajax.data.rounds import Corpus, labeled
from rsajax.errors import UserError


def check(network: NetworkConfig, corpus: Corpus) -> None:
    if not isinstance(network, ListenerConfig):
        return
    labeled(corpus.train, network.labels)
    if network.labels == "choice":
        labeled(corpus.dev, "choice")
    if has_too_many_colors(network, corpus):
        raise UserError(
            f"Learned correlations take rounds of up to {truth.MAX_ENUMERATED_STATES} colors, "
            f"and this data has {corpus.train.present.shape[1]}; "
            "use --model=applied_indep or applied_max."
        )


def has_too_many_colors(listener: ListenerConfig, corpus: Corpus) -> bool:
    """A learned correlation lists every set of colors that could be true."""
    lists = listener.semantics in ("pure", "applied") and listener.correlation == "similarity"
    return lists and corpus.train.present.shape[1] > truth.MAX_ENUMERATED_STATES
