"""Training a named model from its settings, as the command and `rsajax.train` both do."""

from typing import TYPE_CHECKING, Any

from rsajax.analysis import summary
from rsajax.config import changed_settings, configure
from rsajax.data import corpora
from rsajax.data.files import PathLike
from rsajax.runs import job, suitability

if TYPE_CHECKING:
    from rsajax.runs.run import Run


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
    for split in config.splits:
        summary.answers(getattr(corpus, split), config.answer)  # refuses a split that has none
    for listener in config.listeners:
        suitability.check(listener, corpus)
    experiment, networks = {"command": "train", **config.essentials()}, config.networks
    with job.start(path, data, corpus, experiment, networks) as started:
        # Flax and Orbax load only once the input has passed its checks.
        from rsajax.runs import dyads, run

        dyads.run(started, config)
    return run.load(path)
