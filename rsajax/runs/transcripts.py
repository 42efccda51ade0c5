"""What a trained speaker says of a split. It is kept beside the weights, for every model to use."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rsajax.agents.speaker import LiteralSpeaker
from rsajax.agents.utterances import Utterances
from rsajax.data.files import read_arrays, write_arrays
from rsajax.runs import parts
from rsajax.runs.job import Job
from rsajax.training import progress


@dataclasses.dataclass(frozen=True)
class Transcripts:
    job: Job
    speaker: LiteralSpeaker
    seed: int

    def beams(self, split: str, size: int) -> Utterances:
        """The alternatives for each color, [N, S, size]."""
        rounds, search = getattr(self.job.corpus, split), self.speaker.alternatives
        return self._kept(
            f"{split}_beam_{size}", "beam search", lambda: search(rounds, beam_size=size)
        )

    def greedy(self, split: str) -> Utterances:
        """An utterance for each target, [N]."""
        rounds = getattr(self.job.corpus, split)
        return self._kept(f"{split}_beam_0", "greedy decoding", lambda: self.speaker.greedy(rounds))

    def _kept(self, name: str, title: str, speak: Callable[[], Utterances]) -> Utterances:
        path = parts.folder(self.job.workdir, self.speaker.config, self.seed) / f"{name}.npz"
        if path.exists():
            stored = read_arrays(path)
            return Utterances(stored["texts"].tolist(), stored["index"].astype(np.int32))
        with progress.timed(title):
            said = speak()
        index = said.index.astype(np.min_scalar_type(-len(said.texts)))
        write_arrays(path, {"texts": np.array(said.texts, str), "index": index})
        return said
