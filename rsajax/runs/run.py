"""A finished run, to talk to."""

import dataclasses
import functools
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from etils import epath

from rsajax import rsa
from rsajax.agents import alternatives as sources
from rsajax.agents import listeners
from rsajax.agents.dyad import Dyad
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.partner import Partner
from rsajax.agents.protocols import Alternatives, Listener, Speaker
from rsajax.agents.speaking import Helpful
from rsajax.agents.utterances import Utterances
from rsajax.analysis import summary
from rsajax.compiling import in_float32
from rsajax.config import Config
from rsajax.data.rounds import Rounds, from_lists
from rsajax.errors import UserError, printable
from rsajax.referents import Kind
from rsajax.runs import arguments, loading, predictions, scoring, shipped
from rsajax.runs.experience import Experience
from rsajax.runs.workdir import Workdir
from rsajax.storage import files
from rsajax.storage.files import PathLike

if TYPE_CHECKING:
    import pandas as pd  # a third of a second, which `listen` and `speak` do without


@dataclasses.dataclass(frozen=True)
class Explanation:
    """L2's work on one round. Rows are utterances, the heard one first; columns are referents."""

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

    Its methods take one round or a list of them. `colors` is a context, whose referents are written
    as in the run's corpus. One that is far from all that the run was trained on is refused, unless
    a method is given `extrapolate=True`.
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
        return self.dyad.literal

    @property
    def speaker(self) -> Speaker:
        """S0, for `rsajax.agents`."""
        return self.dyad.speaker

    @functools.cached_property
    def experience(self) -> Experience:
        path = self.workdir.path / "experience.npz"
        is_unknown = self.workdir.began_in_format_1 and not files.is_file(path)
        return Experience({} if is_unknown else files.read_arrays(path))

    def listen(
        self,
        utterance: Any,
        colors: Any,
        *,
        agent: str | None = None,
        alternatives: Any = None,
        alpha: float | None = None,
        prior: Any = None,
        cost: Any = None,
        extrapolate: bool = False,
    ) -> np.ndarray:
        """The probability of each referent, [S], or [N, S] for lists of utterances and contexts.

        Args:
            agent: "l0"; "l2", "l4" and so on; "l1", which inverts the speaker; or "blend". By
                default it is `default_agent`, or "l2" given any of the next four.
            alternatives: What else might have been said, in place of the speaker's beams: a list
                of utterances, a list for each round, or a source from `rsajax.agents`.
            alpha: The speaker's rationality.
            prior: A weight for each referent: in order, a list for each round, or by referent.
            cost: A function of an utterance, or a dict by utterance.
        """
        rounds, single = arguments.as_rounds(self.kind, utterance, colors)
        self._admit(rounds, extrapolate)
        options = {"alpha": alpha, "prior": prior, "cost": cost}
        given = {name for name, value in options.items() if value is not None}
        if agent is None:
            keeps = not given and (alternatives is None or self.default_agent == "blend")
            agent = self.default_agent if keeps else "l2"
        dyad, heard = self._dyad(rounds, alternatives, alpha), Utterances.of(rounds.utterances)
        log_prior = None if prior is None else arguments.as_log_prior(prior, rounds)
        if agent == "blend":
            if not self.config.blend:
                raise UserError("This run has no blend; ask for l2, or train with --blend.")
            _refuse(given, "The blend is fitted as it stands")
            log_probs = dyad.blend(heard, rounds)
        elif (level := arguments.level(agent, "l", "l0, l1, l2, l4, ... or blend")) < 2:
            _refuse(given - {"prior"}, f"L{level} weighs no alternatives")
            log_probs = (listeners.inverted(dyad.speaker) if level else dyad.literal)(heard, rounds)
            if log_prior is not None:
                log_probs = listeners.normalized(log_probs + log_prior)
        else:
            log_probs = dyad.pragmatic(
                level // 2,
                cost=None if cost is None else arguments.as_cost(cost),
                log_prior=None if log_prior is None else lambda _: log_prior,
            )(heard, rounds)
        return np.exp(log_probs[0] if single else log_probs)

    @in_float32
    def truth(self, utterance: Any, colors: Any, *, extrapolate: bool = False) -> np.ndarray:
        """How true the utterance is of each referent, before any choice: [S] or [N, S].

        It is exp(score), and at most 1 under a semantics that clamps. An ensemble's is the
        geometric mean.
        """
        rounds, single = arguments.as_rounds(self.kind, utterance, colors)
        self._admit(rounds, extrapolate)
        heard = Utterances.of(rounds.utterances)
        logs = [
            each.network.semantics.log_truth(each.judge(heard, rounds).scores)
            for each in cast(tuple[NeuralListener, ...], self.dyad.listeners)
        ]
        truth = np.exp(np.mean(logs, axis=0, dtype=float)) * rounds.present
        return truth[0] if single else truth

    def speak(
        self,
        colors: Any,
        target: Any = 0,
        *,
        agent: str = "s1",
        alternatives: Any = None,
        alpha: float | None = None,
        cost: Any = None,
        sample: bool = False,
        seed: int | None = None,
        extrapolate: bool = False,
    ) -> Any:
        """An utterance for the referent at `target`, or a list for a list of contexts.

        Args:
            agent: "s0" says what people would. "s1" also weighs how well L0 would do, "s3" how
                well L2 would, and so on.
            alternatives: The utterances to choose from, as in `listen`.
            alpha: The weight on being understood; 10 by default.
            cost: As in `listen`.
            sample: Whether to draw an utterance, with this `seed`, in place of the likeliest.
        """
        rounds, single = arguments.aimed_rounds(self.kind, "", colors, target)
        self._admit(rounds, extrapolate)
        dyad, random = self._dyad(rounds, alternatives), arguments.as_random(seed)
        is_free = sample and alternatives is None
        speaker = self._helpful(dyad, agent, alpha, cost, options_are_all=not is_free)
        if is_free:
            options, weights = speaker.candidates(rounds, random)
        else:
            options = dyad.alternatives(rounds).flat()
            weights = speaker.among(options, rounds)
        if not np.isfinite(weights).any(axis=1).all():
            raise UserError("The cost rules out every utterance; make some cost finite.")
        picks = (weights + random.gumbel(size=weights.shape) if sample else weights).argmax(axis=1)
        said = options[np.arange(len(rounds)), picks].tolist()
        return said[0] if single else said

    def descriptions(
        self,
        colors: Any,
        target: int = 0,
        *,
        agent: str = "s1",
        alternatives: Any = None,
        alpha: float | None = None,
        cost: Any = None,
        extrapolate: bool = False,
    ) -> "pd.Series":
        """The probability of each utterance that `speak` weighs in one round, likeliest first."""
        import pandas as pd

        rounds, single = arguments.aimed_rounds(self.kind, "", colors, target)
        if not single:
            raise UserError("descriptions takes one context and one target; call it for each.")
        self._admit(rounds, extrapolate)
        dyad = self._dyad(rounds, alternatives)
        options = dyad.alternatives(rounds).flat().without_repeats()
        (log_probs,) = self._helpful(dyad, agent, alpha, cost).among(options, rounds)
        rows = pd.Index(options.tolist()[0], name="utterance")
        table = pd.Series(np.exp(log_probs.astype(float)), rows, name="probability")
        return table[rows.notna()].sort_values(ascending=False, kind="stable")

    def likelihood(
        self,
        utterance: Any,
        colors: Any,
        target: Any = 0,
        *,
        agent: str = "s0",
        alternatives: Any = None,
        alpha: float | None = None,
        cost: Any = None,
        extrapolate: bool = False,
    ) -> Any:
        """The probability that a speaker says the utterance of the referent at `target`.

        Plain S0's is among all utterances. Given any other option of `speak`, it is among the
        alternatives and this one.
        """
        rounds, single = arguments.aimed_rounds(self.kind, utterance, colors, target)
        self._admit(rounds, extrapolate)
        dyad, said = self._dyad(rounds, alternatives), Utterances.of(rounds.utterances)
        speaker = self._helpful(dyad, agent, alpha, cost)
        if speaker.listener is None and alternatives is None and cost is None:
            logs = self.speaker.log_likelihood(said, rounds)
        else:
            logs = speaker.among(said.beside(dyad.alternatives(rounds)), rounds)[:, 0]
        return np.exp(logs.astype(float))[0 if single else slice(None)]

    @in_float32
    def explain(
        self, utterance: str, colors: Any, *, alternatives: Any = None, extrapolate: bool = False
    ) -> Explanation:
        """The alternatives, and the L0, S1 and L2 tables, of one round."""
        import pandas as pd

        rounds = from_lists([utterance], [colors], self.kind)
        self._admit(rounds, extrapolate)
        dyad = self._dyad(rounds, alternatives)
        options = dyad.pragmatic().options(Utterances.of([utterance]), dyad.alternatives(rounds))
        levels = rsa.levels(dyad.literal(options, rounds)[0], alpha=dyad.alpha)
        rows = pd.Index(options.tolist()[0], name="utterance")
        columns = pd.Index(rounds.labels[0], name=self.kind.noun)
        l0, l2, s1 = (
            pd.DataFrame(table, rows, columns)[rows.notna()]
            for table in np.exp(np.concatenate([levels.listeners, levels.speakers]))
        )
        return Explanation(l0, s1, l2, self.unknown_words(utterance))

    def listen_to_game(
        self, utterances: Any, contexts: Any, targets: Any, *, extrapolate: bool = False
    ) -> np.ndarray:
        """Probabilities [N, S] for the rounds of one game, from a run with a memory of games.

        A round's target is revealed after it, so it bears on later rounds alone.
        """
        if self._partner is None:
            raise UserError("This run has no memory of games; train with --memory=game.")
        rounds, single = arguments.aimed_rounds(self.kind, utterances, contexts, targets)
        self._admit(rounds, extrapolate)
        rounds = dataclasses.replace(rounds, game=np.full(len(rounds), "", object))
        literal = listeners.ensemble(self.dyad.listeners)(Utterances.of(rounds.utterances), rounds)
        remembering = self._partner.hear(rounds, literal)
        heard = np.exp(listeners.consensus([remembering], self.dyad.sharpness))
        row, target = np.arange(len(rounds)), np.broadcast_to(targets, len(rounds))
        heard[row, 0], heard[row, target] = heard[row, target], heard[row, 0]
        return heard[0] if single else heard

    def name(self, color: Any) -> Any:
        """What the run's memory of the survey calls a color, or each of a list of colors."""
        agents: tuple[Any, ...] = (*self.dyad.listeners, self.dyad.speaker)
        perceive = next((agent.perceive for agent in agents if agent.perceive.memory), None)
        if perceive is None:
            raise UserError("This run has no memory of the survey; train with --memory=survey.")
        catalog, single = arguments.as_catalog(self.kind, color)
        names = perceive.memory.names(catalog.features(perceive.view).values[:, 0])
        return names[0] if single else names

    def is_familiar(self, color: Any) -> Any:
        """Whether a referent, or each of a list, is like those that the run was trained on."""
        catalog, single = arguments.as_catalog(self.kind, color)
        familiar = self.experience.is_familiar(catalog)
        return bool(familiar[0]) if single else familiar

    def unknown_words(self, utterance: str) -> list[str]:
        """The words that the run's vocabulary lacks."""
        return self.workdir.vocabulary.unknown_words(utterance)

    def predict(self, rounds: Rounds, *, extrapolate: bool = False) -> dict[str, np.ndarray]:
        """Log-probabilities [N, S] from each of the agents in `results`."""
        rounds = rounds if rounds.catalog.kind is self.kind else rounds.seen_by(self.kind)
        if not extrapolate:
            self.experience.require_familiar(rounds)
        said, blend = sources.greedy(self.speaker, rounds), self.config.blend
        found = predictions.predict(self.dyad, rounds, said, blend=blend, partner=self._partner)
        return {agent: found[agent] for agent in summary.AGENTS if agent in found}

    def warn_of_unknown_words(self, utterances: Iterable[str]) -> None:
        """Logs the words of these utterances that the run's vocabulary lacks."""
        texts = dict.fromkeys(utterances)
        if words := list(dict.fromkeys(w for text in texts for w in self.unknown_words(text))):
            more = f" and {len(words) - 10} more" if len(words) > 10 else ""
            listed = printable(", ".join(words[:10]))
            logging.getLogger("rsajax").warning("Unknown words: %s%s.", listed, more)

    @functools.cached_property
    def _partner(self) -> Partner | None:
        return loading.partner(self.workdir, self.seed) if self.config.remembers_games else None

    def _admit(self, rounds: Rounds, extrapolate: bool) -> None:
        if not extrapolate:
            self.experience.require_familiar(rounds)
        self.warn_of_unknown_words(rounds.utterances)

    def _helpful(
        self,
        dyad: Dyad,
        agent: str,
        alpha: float | None,
        cost: Any,
        *,
        options_are_all: bool = True,
    ) -> Helpful:
        level = arguments.level(agent, "s", "s0, s1, s3, ...")
        speaker = dyad.helpful(level, options_are_all=options_are_all)
        if alpha is not None:
            if not level:
                raise UserError('S0 has no listener in mind, so it takes no alpha; use agent="s1".')
            speaker = dataclasses.replace(speaker, alpha=arguments.as_alpha(alpha))
        return (
            speaker if cost is None else dataclasses.replace(speaker, cost=arguments.as_cost(cost))
        )

    def _dyad(self, rounds: Rounds, alternatives: Any, alpha: float | None = None) -> Dyad:
        """The dyad, with what the caller would have otherwise."""
        dyad = self.dyad
        if alternatives is not None:
            source: Alternatives = arguments.as_alternatives(alternatives, len(rounds))
            if not callable(alternatives):
                self.warn_of_unknown_words(source(rounds).texts)
            dyad = dataclasses.replace(dyad, alternatives=source)
        if alpha is not None:
            dyad = dataclasses.replace(dyad, alpha=arguments.as_alpha(alpha))
        return dyad


def load(workdir: PathLike | None = None, seed: int = 0, *, model: str | None = None) -> Run:
    """Opens one dyad of a finished run. `model` picks from a workdir that holds several.

    With no workdir, it is the run about everyday colors that comes with the package.
    """
    opened = Workdir.at(shipped.FOLDER if workdir is None else workdir)
    experiment = opened.manifest["experiment"]
    if only := experiment.get("config", {}).get("model"):
        if model not in (None, only):
            raise UserError(f"{opened.path} has no model {model!r}; it holds {only} alone.")
        model = None
    command, folder = experiment["command"], opened.model_folder(model)
    if not files.is_file(folder / "results.json"):
        folders = files.entries(opened.path / "models")
        if models := [each.name for each in folders if files.is_file(each / "results.json")]:
            raise UserError(f"{opened.path} holds several models; choose from {', '.join(models)}.")
        if command == "sweep" or files.is_file(opened.path / "findings.json"):
            raise UserError(f"{opened.path} holds no dyad to open; name a workdir of rsajax train.")
        raise UserError(f"{folder} has no finished model; run its {command} command to the end.")
    config, _ = opened.config(model), opened.kind  # each names any part that is not registered
    if seed not in range(config.seeds):
        raise UserError(f"There is no seed {seed!r} in this run; give 0 to {config.seeds - 1}.")
    return Run(opened, model, config, int(seed))


def _refuse(options: set[str], reason: str) -> None:
    if options:
        raise UserError(f'{reason}, so it takes no {" or ".join(sorted(options))}; use agent="l2".')
