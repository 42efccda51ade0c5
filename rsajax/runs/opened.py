"""What a run holds, and how it takes in its caller's rounds."""

import dataclasses
import functools
import logging
from collections.abc import Iterable
from typing import Any, cast

from etils import epath

from rsajax.agents.dyad import Dyad
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.agents.protocols import Alternatives, Listener, Speaker
from rsajax.analysis import summary
from rsajax.config import Config
from rsajax.data.rounds import Rounds
from rsajax.errors import printable
from rsajax.referents import Kind
from rsajax.runs import arguments, scoring
from rsajax.runs.arguments import Options
from rsajax.runs.experience import Experience
from rsajax.runs.workdir import Workdir
from rsajax.storage import files


@dataclasses.dataclass(frozen=True)
class Opened:
    """The base of `Run`."""

    workdir: Workdir
    model: str | None
    config: Config
    seed: int

    @property
    def folder(self) -> epath.Path:
        return self.workdir.model_folder(self.model)

    @property
    def results(self) -> dict[str, Any]:
        """The content of results.json, which covers every dyad."""
        return files.read_json(self.folder / "results.json")

    @property
    def curves(self) -> dict[str, Any]:
        """The content of curves.json, which covers every network."""
        return files.read_json(self.folder / "curves.json")

    @property
    def kind(self) -> Kind:
        return self.workdir.kind

    @functools.cached_property
    def default_agent(self) -> str:
        """L2, or the blend if there is one; but L0 unless dev showed that to be no worse."""
        return self.results.get("default_agent", summary.final(self.config))

    @functools.cached_property
    def dyad(self) -> Dyad:
        return scoring.fitted_dyad(self.workdir, self.config, self.model, self.seed)

    @property
    def listener(self) -> Listener:
        """L0, for `rsajax.agents`."""
        return lambda utterances, rounds: self.dyad.literal(utterances, rounds.seen_by(self.kind))

    @property
    def speaker(self) -> Speaker:
        """S0, for `rsajax.agents`."""
        speaker = cast(NeuralSpeaker, self.dyad.speaker)
        perceive = dataclasses.replace(speaker.perceive, kind=self.kind)
        return dataclasses.replace(speaker, perceive=perceive)

    @functools.cached_property
    def experience(self) -> Experience:
        path = self.workdir.path / "experience.npz"
        is_unknown = self.workdir.began_in_format_1 and not files.is_file(path)
        return Experience({} if is_unknown else files.read_arrays(path))

    def is_familiar(self, color: object) -> Any:
        """Whether a referent, or each of a list, is like those that the run was trained on."""
        catalog, single = arguments.as_catalog(self.kind, color)
        familiar = self.experience.is_familiar(catalog)
        return bool(familiar[0]) if single else familiar

    def unknown_words(self, utterance: str) -> list[str]:
        """The words that the run's vocabulary lacks."""
        return self.workdir.vocabulary.unknown_words(utterance)

    def warn_of_unknown_words(self, utterances: Iterable[str]) -> None:
        """Logs the words of these utterances that the run's vocabulary lacks."""
        texts = dict.fromkeys(utterances)
        if words := list(dict.fromkeys(w for text in texts for w in self.unknown_words(text))):
            more = f" and {len(words) - 10} more" if len(words) > 10 else ""
            listed = printable(", ".join(words[:10]))
            logging.getLogger("rsajax").warning("Unknown words: %s%s.", listed, more)

    def _admit(self, rounds: Rounds, extrapolate: bool) -> None:
        if not extrapolate:
            self.experience.require_familiar(rounds)
        self.warn_of_unknown_words(rounds.utterances)

    def _dyad(self, rounds: Rounds, alternatives: Options, alpha: float | None = None) -> Dyad:
        """The dyad, with what the caller would have otherwise."""
        dyad = self.dyad
        if alternatives is not None:
            source: Alternatives = arguments.as_alternatives(alternatives, len(rounds))
            if not callable(alternatives):
                self.warn_of_unknown_words(source(rounds).texts)
            dyad = dataclasses.replace(dyad, alternatives=source, repeats=False)
        if alpha is not None:
            dyad = dataclasses.replace(dyad, alpha=arguments.as_alpha(alpha))
        return dyad
