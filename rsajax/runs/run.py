"""A finished run, to talk to."""

import dataclasses
import functools
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from etils import epath

from rsajax import rsa
from rsajax.agents import partner
from rsajax.agents.dyad import Dyad
from rsajax.agents.utterances import Utterances
from rsajax.analysis.summary import AGENTS
from rsajax.config import Config
from rsajax.data.files import PathLike, read_json
from rsajax.data.rounds import Rounds, from_lists
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.runs import arguments, dyads
from rsajax.runs.workdir import Workdir

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True)
class Explanation:
    """L2's work on one round. Rows are utterances, the heard one first; columns are colors."""

    l0: "pd.DataFrame"
    s1: "pd.DataFrame"
    l2: "pd.DataFrame"
    unknown_words: list[str]

    @property
    def alternatives(self) -> list[str]:
        return self.l0.index[1:].tolist()


@dataclasses.dataclass(frozen=True)
class Run:
    """One dyad of a finished run.

    Its methods take one round or a list of them. Colors are hex or CSS strings, or RGB in 0-1.
    """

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
        return read_json(self.folder / "results.json")

    @property
    def curves(self) -> dict[str, Any]:
        """The content of curves.json, which covers every network."""
        return read_json(self.folder / "curves.json")

    @functools.cached_property
    def dyad(self) -> Dyad:
        return dyads.load(self.workdir, self.config, self.seed)

    def listen(
        self, utterance: Any, colors: Any, *, agent: str | None = None, alternatives: Any = None
    ) -> np.ndarray:
        """The probability of each color, [S], or [N, S] for lists of utterances and of contexts.

        Args:
            agent: "l0"; "l2", "l4" and so on; "l1", which inverts the speaker; or "blend".
                The default is the run's final listener.
            alternatives: What else might have been said, in place of the speaker's beams: one
                list of utterances, or a list for each round.
        """
        rounds, single = self._heard(utterance, colors)
        if agent is None:
            agent = "blend" if self.config.blend else "l2"
        if agent == "blend":
            if not self.config.blend:
                raise UserError("This run has no blend; ask for l2, or train with --blend.")
            others = self._alternatives(rounds, alternatives)
            log_probs = self._blending.predict(rounds, others)["blend"]
        elif (level := arguments.level(agent, "l", "l0, l1, l2, l4, ... or blend")) == 1:
            log_probs = self.dyad.inverted(rounds)
        else:
            log_probs = self.dyad.literal(Utterances.of(rounds.utterances), rounds)
            if level:
                others = self._alternatives(rounds, alternatives)
                log_probs = self.dyad.pragmatic(rounds, log_probs, others, depth=level // 2)
        return np.exp(log_probs[0] if single else log_probs)

    def speak(
        self, colors: Any, target: Any = 0, *, agent: str = "s1", alternatives: Any = None
    ) -> Any:
        """An utterance for the color at `target`, or a list for a list of contexts.

        Args:
            agent: "s0" says what is likeliest. "s1" also weighs how well L0 would do, "s3" how
                well L2 would, and so on.
            alternatives: The utterances to choose from, as in `listen`.
        """
        rounds, single = arguments.aimed_rounds("", colors, target)
        level = arguments.level(agent, "s", "s0, s1, s3, ...")
        said = self.dyad.choose(rounds, self._alternatives(rounds, alternatives), level=level)
        return said[0] if single else said

    def likelihood(self, utterance: Any, colors: Any, target: Any = 0) -> Any:
        """The probability that the literal speaker says the utterance of the color at `target`."""
        rounds, single = arguments.aimed_rounds(utterance, colors, target)
        self.warn_of_unknown_words(rounds.utterances)
        probabilities = np.exp(self.dyad.speaker.log_likelihood(rounds).astype(float))
        return probabilities[0] if single else probabilities

    def explain(self, utterance: str, colors: Any, *, alternatives: Any = None) -> Explanation:
        """The alternatives, and the L0, S1 and L2 tables, of one round."""
        import pandas as pd

        rounds = from_lists([utterance], [colors])
        rivals = self._alternatives(rounds, alternatives).without_repeats(rounds.utterances)
        heard = self.dyad.literal(Utterances.of(rounds.utterances), rounds)
        levels = rsa.levels(self.dyad.table(rounds, heard, rivals)[0], alpha=self.config.alpha)
        rows = pd.Index([utterance, *rivals.tolist()[0]], name="utterance")
        columns = pd.Index([css.to_hex(rgb) for rgb in rounds.colors[0]], name="color")
        l0, l2, s1 = (
            pd.DataFrame(table, rows, columns)[rows.notna()]
            for table in np.exp(np.concatenate([levels.listeners, levels.speakers]))
        )
        return Explanation(l0, s1, l2, self.unknown_words(utterance))

    def listen_to_game(self, utterances: Any, contexts: Any, targets: Any) -> np.ndarray:
        """Probabilities [N, S] for the rounds of one game, from a run with a memory of games.

        A round's target is revealed after it, so it bears on later rounds alone.
        """
        if not self.config.remembers_games:
            raise UserError("This run has no memory of games; train with --memory=game.")
        rounds, single = arguments.aimed_rounds(utterances, contexts, targets)
        rounds = dataclasses.replace(rounds, game=np.full(len(rounds), "", object))
        literal = self.dyad.literal(Utterances.of(rounds.utterances), rounds)
        heard = np.exp(partner.hear(self.dyad.game_memory, rounds, literal))
        row, target = np.arange(len(rounds)), np.broadcast_to(targets, len(rounds))
        heard[row, 0], heard[row, target] = heard[row, target], heard[row, 0]
        return heard[0] if single else heard

    def name(self, color: Any) -> Any:
        """What the run's memory of the survey calls a color, or each of a list of colors."""
        agents: tuple[Any, ...] = (*self.dyad.listeners, self.dyad.speaker)
        perceive = next((agent.perceive for agent in agents if agent.perceive.memory), None)
        if perceive is None:
            raise UserError("This run has no memory of the survey; train with --memory=survey.")
        rgb, single = arguments.as_colors(color)
        names = perceive.names(rgb)
        return names[0] if single else names

    def unknown_words(self, utterance: str) -> list[str]:
        """The words that the run's vocabulary lacks."""
        return self.workdir.vocabulary.unknown_words(utterance)

    def predict(self, rounds: Rounds) -> dict[str, np.ndarray]:
        """Log-probabilities [N, S] from each of the agents in `results`."""
        predictions = self._blending.predict(rounds, self._alternatives(rounds, None))
        predictions |= self.dyad.play(rounds, predictions["l0"], self.dyad.speaker.greedy(rounds))
        return {agent: predictions[agent] for agent in AGENTS if agent in predictions}

    def warn_of_unknown_words(self, utterances: Iterable[str]) -> None:
        """Logs the words of these utterances that the run's vocabulary lacks."""
        texts = dict.fromkeys(utterances)
        if words := list(dict.fromkeys(w for text in texts for w in self.unknown_words(text))):
            more = f" and {len(words) - 10} more" if len(words) > 10 else ""
            logging.getLogger("rsajax").warning("Unknown words: %s%s.", ", ".join(words[:10]), more)

    @functools.cached_property
    def _blending(self) -> Dyad:
        return dyads.with_fitted_blend(self.dyad, self.folder, self.seed)

    def _heard(self, utterance: Any, colors: Any) -> tuple[Rounds, bool]:
        rounds, single = arguments.as_rounds(utterance, colors)
        self.warn_of_unknown_words(rounds.utterances)
        return rounds, single

    def _alternatives(self, rounds: Rounds, given: Any) -> Utterances:
        if given is None:
            return self.dyad.speaker.alternatives(rounds, beam_size=self.config.beam_size)
        alternatives = arguments.as_alternatives(given, len(rounds))
        self.warn_of_unknown_words(alternatives.texts)
        return alternatives


def load(workdir: PathLike, seed: int = 0, *, model: str | None = None) -> Run:
    """Opens one dyad of a finished run. `model` picks from a workdir that holds several."""
    opened = Workdir.at(workdir)
    if only := opened.manifest["experiment"].get("model"):
        if model not in (None, only):
            raise UserError(f"{opened.path} has no model {model!r}; it holds {only} alone.")
        model = None
    command, folder = opened.manifest["experiment"]["command"], opened.model_folder(model)
    if not (folder / "results.json").exists():
        models = sorted(path.parent.name for path in opened.path.glob("models/*/results.json"))
        if models:
            raise UserError(f"{opened.path} holds several models; choose from {', '.join(models)}.")
        if command == "sweep" or (opened.path / "findings.json").exists():
            raise UserError(f"{opened.path} holds no dyad to open; name a workdir of rsajax train.")
        raise UserError(f"{folder} has no finished model; run its {command} command to the end.")
    config = Config.from_json(read_json(folder / "config.json"))
    if seed not in range(config.seeds):
        raise UserError(f"There is no seed {seed!r} in this run; give 0 to {config.seeds - 1}.")
    return Run(opened, model, config, int(seed))
