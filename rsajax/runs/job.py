"""An experiment in progress: a corpus, and a workdir that this job alone may write."""

import contextlib
import dataclasses
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jax
import numpy as np

from rsajax.config import NetworkConfig
from rsajax.data import corpora, glove, pretrained
from rsajax.data.files import PathLike, write_json
from rsajax.data.rounds import SPLITS, Corpus
from rsajax.data.tokens import Vocabulary
from rsajax.runs.workdir import Workdir


@dataclasses.dataclass(frozen=True)
class Job:
    workdir: Workdir
    corpus: Corpus
    word_vectors: tuple[np.ndarray, np.ndarray] | None  # what `glove.vectors` found

    @property
    def simulated(self) -> bool:
        return self.workdir.manifest["data"]["source"] == "demo"


def default_workdir(name: str, source: corpora.Source, corpus: Corpus, changes: Mapping) -> str:
    """`runs/<name>`, with a suffix for other data and for each changed setting."""
    data = _source_name(source)
    parts = [name] if data == "monroe" else [name, corpus.name]
    parts += [_label(setting, value) for setting, value in changes.items()]
    full = "-".join(parts)
    plain = re.sub(r"[^\w.-]+", "_", full)[:100]
    if plain != full or not corpora.is_named(data):
        # The name alone does not tell this experiment from another.
        plain += "-" + hashlib.sha256((full + corpus.digest).encode()).hexdigest()[:8]
    return f"runs/{plain}"


@contextlib.contextmanager
def start(
    path: PathLike,
    source: corpora.Source,
    corpus: Corpus,
    experiment: Mapping[str, Any],
    networks: Iterable[NetworkConfig] = (),
) -> Iterator[Job]:
    """Opens a new workdir, or one that holds this same experiment on this same data.

    The files that the `networks` start from are opened first, so that a wrong name claims nothing.
    """
    experiment = {**experiment, "data_digest": corpus.digest}
    workdir, networks = Workdir.at(path), set(networks)
    words = Vocabulary.build(corpus.train.utterances).words
    file = next((network.glove for network in networks if network.glove), None)
    if word_vectors := glove.vectors(file, words) if file else None:
        experiment["glove_digest"] = hashlib.sha256(word_vectors[0].tobytes()).hexdigest()
    workdir.check_fit(experiment)
    if not (workdir.path / "encoders").exists():
        for name in {getattr(network, "pretrained", "") for network in networks} - {""}:
            pretrained.load(name)
    with workdir.locked(jax.process_index()):
        workdir.check_fit(experiment)  # another job may have finished here meanwhile
        # Orbax takes a second to import, which a refusal should not wait for.
        from rsajax.training import checkpoints, devices

        for note in corpus.notes:
            logging.getLogger("rsajax").warning("%s", note)
        checkpoints.await_other_processes()
        if devices.is_leader():
            rounds = {split: len(getattr(corpus, split)) for split in SPLITS}
            data = {"source": _source_name(source), "rounds": rounds, "notes": corpus.notes}
            workdir.record(experiment, data=data)
            if not (workdir.path / "vocabulary.json").exists():
                write_json(workdir.path / "vocabulary.json", words)
        checkpoints.await_other_processes()
        yield Job(workdir, corpus, word_vectors)


def _source_name(source: corpora.Source) -> str | None:
    """What `corpora.load` needs to find the data again; a DataFrame has no name."""
    if not isinstance(source, str | os.PathLike):
        return None
    return corpora.locator(source)


def _label(setting: str, value: Any) -> str:
    if isinstance(value, bool):
        return setting if value else f"no{setting}"
    return f"{setting}_{value}"
