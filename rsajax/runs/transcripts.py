"""What a trained speaker says of a split. It is kept beside the weights, for every model to use."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rsajax.agents import alternatives, tables
from rsajax.agents.protocols import Alternatives, Speaker
from rsajax.agents.utterances import Utterances
from rsajax.config import SpeakerConfig
from rsajax.data.batches import NONE
from rsajax.runs import provenance
from rsajax.runs.job import Job
from rsajax.storage import files
from rsajax.training import progress


@dataclasses.dataclass(frozen=True)
class Transcripts:
    job: Job
    config: SpeakerConfig
    seed: int
    speaker: Speaker
    stage: str | None = None  # that trained it further

    def beams(self, split: str, size: int) -> Alternatives:
        """`alternatives.beams`, for that split's rounds alone."""
        rounds = getattr(self.job.corpus, split)

        def search() -> Utterances:
            return alternatives.likeliest(self.speaker, tables.each_as_target(rounds), size)[0]

        said = self._kept(f"{split}_beam_{size}", "beam search", search)
        if said.index.ndim == 2:  # format 1 stored them arranged
            said = Utterances(said.texts, tables.by_referent(rounds, said.index, NONE))
        return lambda _: said

    def greedy(self, split: str) -> Utterances:
        """An utterance for each target, [N]."""
        rounds, speak = getattr(self.job.corpus, split), alternatives.greedy
        return self._kept(f"{split}_beam_0", "greedy decoding", lambda: speak(self.speaker, rounds))

    def _kept(self, name: str, title: str, speak: Callable[[], Utterances]) -> Utterances:
        folder = self.job.workdir.network_folder(self.config, self.seed)
        folder = self.job.workdir.stage_folder(self.stage, self.seed) if self.stage else folder
        path = folder / f"{name}.npz"
        if not provenance.renew(self.job.workdir, path, [folder / "weights"]):
            stored = files.read_arrays(path)
            return Utterances(stored["texts"].tolist(), stored["index"].astype(np.int32))
        with progress.timed(title):
            said = speak()
        index = said.index.astype(np.min_scalar_type(-len(said.texts)))
        files.write_arrays(path, {"texts": np.array(said.texts, str), "index": index})
        return said
