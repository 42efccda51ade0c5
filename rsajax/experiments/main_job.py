"""Training a named model from its settings, as the command and `rsajax.train` both do."""

from typing import TYPE_CHECKING, Any

from rsajax import truth
from rsajax.analysis import summary
from rsajax.config import Config, changed_settings, configure
from rsajax.data import corpora
from rsajax.data.rounds import Corpus, labeled
from rsajax.errors import UserError
from rsajax.experiments import job
from rsajax.experiments.files import PathLike

if TYPE_CHECKING:
    from rsajax.experiments.run import Run


def train(
    model: str = "base_clamped",
    *,
    data: corpora.Source = "monroe",
    workdir: PathLike | None = None,
    **settings: Any,
) -> "Run":
    """Trains and scores a model, or resumes doing so, and returns its first dyad.

    Args:
        model: One of `rsajax.config.MODELS`.
        data: "monroe", "demo", a file or a DataFrame.
        workdir: By default `runs/<model>`, with a suffix where the data or the settings differ.
        **settings: Any of `rsajax.config.SETTINGS`, which are the training command's flags.
    """
    config, corpus = configure(model, **settings), corpora.load(data)
    path = workdir or job.default_workdir(model, data, corpus, changed_settings(model, **settings))
    _check_suitability(config, corpus)
    experiment, networks = {"command": "train", **config.essentials()}, config.networks
    with job.start(path, data, corpus, experiment, networks) as started:
        # Flax and Orbax load only once the input has passed its checks.
        from rsajax.experiments import dyads, run

        dyads.run(started, config)
    return run.load(path)


def _check_suitability(config: Config, corpus: Corpus) -> None:
    """Refuses a corpus that the model cannot use, before that claims a workdir."""
    for split in config.splits:
        summary.answers(getattr(corpus, split), config.answer)
    colors = corpus.train.present.shape[1]
    for listener in config.listeners:
        labeled(corpus.train, listener.labels)
        if listener.labels == "choice":
            labeled(corpus.dev, "choice")
        correlated = (
            listener.semantics in ("pure", "applied") and listener.correlation == "similarity"
        )
        if correlated and colors > truth.MAX_ENUMERATED_STATES:
            raise UserError(
                f"Learned correlations take rounds of up to {truth.MAX_ENUMERATED_STATES} colors, "
                f"and this data has {colors}; use --model=applied_indep or applied_max."
            )
