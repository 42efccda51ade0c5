"""Training a model, as the command and `rsajax.train` both do."""

from collections.abc import Callable
from typing import Any

from rsajax import config as configs
from rsajax.analysis import summary
from rsajax.config import Config, registry
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.runs import job, joint, scoring, suitability
from rsajax.runs.job import Epoch
from rsajax.runs.run import Run, load
from rsajax.storage.files import PathLike
from rsajax.training import devices
lazy from rsajax.runs import repetitions  # with matplotlib, which other runs do without


def train(
    model: str | Config = "base_clamped",
    *,
    data: corpora.Source | None = None,
    referents: corpora.Referents = None,
    workdir: PathLike | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    **settings: Any,
) -> Run:
    """Trains and scores a model, or resumes doing so, and returns its first dyad.

    Args:
        model: One of `rsajax.config.MODELS`, which is suited to the data, or a `Config`.
        data: A corpus's name, a file, a DataFrame or a `Corpus`. By default it is the corpus that
            has the model's name, if there is one, and otherwise Colors in Context.
        referents: What the data's cells hold: a kind's name, a `Kind`, or a table of attributes.
        workdir: By default `runs/<model>`, with a suffix where the data or the settings differ.
        on_epoch: Gets each listener's and speaker's figures after each epoch.
        **settings: Any of `rsajax.config.SETTINGS`, and those of the corpus and the referents.
            They are the training command's flags.
    """
    of_data = {name: settings.pop(name) for name in list(settings) if corpora.is_setting(name)}
    name = configs.configure(model, **settings).model  # a mistake should not wait for the data
    data = job.usual_corpus(name) if data is None else data
    corpus = job.open_corpus(workdir, data, referents=referents, **of_data)
    profile = suitability.profile(corpus)
    config = configs.configure(model, suited_to=profile, **settings)
    changes = configs.changed_settings(model, suited_to=profile, **settings) | of_data
    if isinstance(model, Config) and not _is_preset(model):
        changes["config"] = model.fingerprint
    elif not registry.lookup("model", config.model).is_built_in:
        changes["config"] = config.fingerprint  # the preset may be edited
    path = workdir or job.default_workdir(config.model, corpus, changes, config.networks)
    for split in config.splits:
        summary.answers(getattr(corpus, split), config.answer)  # refuses a split that has none
    joint.check(config)
    for role, networks in ("listener", config.listeners), ("speaker", [config.speaker]):
        if settings.get(f"{role}_weight_decay") and all(x.optimizer != "adamw" for x in networks):
            raise UserError(
                f"Only adamw decays weights; give {role}_optimizer=adamw, or no weight decay."
            )
    for network in config.networks:
        suitability.check(network, corpus)
    experiment = {"command": "train", "config": config.to_json()}
    with job.start(path, corpus, experiment, config.networks, on_epoch) as started:
        scoring.run(started, config)
        if config.remembers_games and devices.is_leader():
            repetitions.record(load(path), getattr(corpus, config.splits[-1]))
    return load(path)


def _is_preset(config: Config) -> bool:
    return config.model in registry.parts("model") and config == configs.configure(config.model)
