"""All that needs the networks. Each piece ends in a file, and is skipped while that is current.

The paper has no pragmatic listener, so nothing here searches for alternatives.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
from etils import epath

from rsajax import metrics
from rsajax.agents import Utterances, alternatives
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Recollection
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.config import Config
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import tokenize
from rsajax.papers import schedule
from rsajax.papers.newman_gong import plan
from rsajax.papers.schedule import Step
from rsajax.runs import game_memories, joint, loading, provenance, stages
from rsajax.runs.job import Job
from rsajax.storage.files import read_arrays, write_arrays

SHUFFLES = 3  # a seed: any one pairing of keys and names is lucky or unlucky by several points

type Measures = dict[str, Any]  # NumPy arrays, most with an entry a round


@dataclasses.dataclass(frozen=True)
class Work:
    job: Job
    models: Mapping[str, Config]

    @property
    def seeds(self) -> range:
        return range(self.models["base"].seeds)

    @property
    def split(self) -> str:
        return self.models["base"].splits[-1]

    @property
    def rounds(self) -> Rounds:
        return getattr(self.job.corpus, self.split)

    def measures(self, name: str) -> Measures:
        """Those of a model, or of "joint", with the seeds stacked."""
        each = [read_arrays(self._path(name, seed)) for seed in self.seeds]
        return {key: np.stack([seed[key] for seed in each]) for key in each[0]}

    def finish(self) -> None:
        steps: list[Step] = []
        memories: dict[str, Step] = {}
        trained: dict[str, list[Step]] = {}

        def add(title: str, work: Callable[..., None], *arguments: Any, after: Any) -> Step:
            steps.append(Step(title, functools.partial(work, self.job, *arguments), after=after))
            return steps[-1]

        def train(name: str) -> None:
            config = self.models[name]
            (listener,), speaker = config.listeners, config.speaker
            ready = [memories[listener.features]] if listener.memory == "survey" else []
            # Joint training is scored by another seed's listener, so Base needs two.
            seeds = range(max(2, config.seeds)) if name == "base" else self.seeds
            trained[name] = [add(f"{name} listeners", stages.train, [listener], seeds, after=ready)]
            if name in plan.MAIN:
                title = f"{name} speakers"
                trained[name].append(add(title, stages.train, [speaker], self.seeds, after=ready))

        for name in plan.MEMORIES:  # in turn, so that the survey is fetched once
            network, earlier = self.models[name].speaker, list(memories.values())
            memories[network.features] = add(name, stages.fill_memory, network, after=earlier)
        train("base")
        train("speaker_listener")
        for name, stage, config in (
            ("joint", joint.train, self.models["base"]),
            ("game", game_memories.train, self.models["game"]),
        ):
            trained[name] = [add(f"{name} training", stage, config, after=trained["base"])]
        for name in self.models:
            if name not in trained:
                train(name)

        measures = dict.fromkeys(plan.MAIN, self._pair)
        measures |= {"joint": self._joint, "game": self._game}
        for name, after in trained.items():
            score = functools.partial(self._score, measures.get(name, self._listener_alone), name)
            by_seed = [Step(f"{name} scores", score, self.seeds)]  # a seed a device
            scoring = functools.partial(schedule.run, by_seed, overlap=False)
            steps.append(Step(f"{name} scores", scoring, after=after))
        # The many short pieces spend much of their time compiling, which others' training hides.
        schedule.run(steps, overlap=True)

    def _score(self, measure: Callable[[str, int], Measures], name: str, seed: int) -> None:
        if provenance.renew(
            self.job.workdir, path := self._path(name, seed), self.basis(name, seed)
        ):
            write_arrays(path, measure(name, seed))

    def basis(self, name: str, seed: int) -> list[epath.Path]:
        """The checkpoints that a model's measures rest on."""
        workdir, config = self.job.workdir, self.models.get(name, self.models["base"])
        basis = [workdir.network_folder(config.listeners[0], seed)]
        if name in (*plan.MAIN, "joint"):
            basis.append(workdir.network_folder(config.speaker, seed))
        if name in ("base", "joint"):
            basis.append(workdir.network_folder(config.listeners[0], self._stranger(seed)))
        if stage := {"joint": loading.JOINT, "game": game_memories.STAGE}.get(name):
            basis.append(workdir.stage_folder(stage, seed))
        return [folder / "weights" for folder in basis]

    def _stranger(self, seed: int) -> int:
        return (seed + 1) % max(2, len(self.seeds))

    def _path(self, name: str, seed: int) -> epath.Path:
        return self.job.workdir.path / "measures" / name / f"seed_{seed}.npz"

    def _listener(self, name: str, seed: int) -> NeuralListener:
        return loading.listener(self.job.workdir, self.models[name].listeners[0], [seed])

    def _credit(self, listener: NeuralListener, said: Utterances | None = None) -> np.ndarray:
        """How the listener does in each round with these utterances, or else with people's."""
        said = Utterances.of(self.rounds.utterances) if said is None else said
        return np.asarray(metrics.credit(listener(said, self.rounds)))

    def _listener_alone(self, name: str, seed: int) -> Measures:
        return {"listener": self._credit(self._listener(name, seed))}

    def _pair(self, name: str, seed: int) -> Measures:
        listener, speaker = self._networks(self.models[name], seed)
        measures = self._together(listener, speaker, seed if name == "base" else None)
        if name != "speaker_listener":
            sampled = alternatives.drawn(speaker, self.rounds, 1, seed)
            measures["sampled_tokens"] = token_counts(sampled[:, 0])
        if memory := listener.perceive.memory:
            shuffles = (memory.shuffled(seed * SHUFFLES + turn) for turn in range(SHUFFLES))
            measures["shuffled"] = np.mean([self._harmed(listener, m) for m in shuffles], axis=0)
            measures["wiped"] = self._harmed(listener, memory.wiped())
        return measures

    def _harmed(self, listener: NeuralListener, memory: Recollection) -> np.ndarray:
        perceive = dataclasses.replace(listener.perceive, memory=memory)
        return self._credit(dataclasses.replace(listener, perceive=perceive))

    def _joint(self, name: str, seed: int) -> Measures:
        return self._together(*self._networks(self.models["base"].replace(joint=True), seed), seed)

    def _networks(self, config: Config, seed: int) -> tuple[NeuralListener, NeuralSpeaker]:
        dyad = loading.dyad(self.job.workdir, config, seed)
        return cast(NeuralListener, dyad.listeners[0]), cast(NeuralSpeaker, dyad.speaker)

    def _together(
        self, listener: NeuralListener, speaker: NeuralSpeaker, base_seed: int | None
    ) -> Measures:
        """A pair that comes from Base is also scored with a stranger: the next seed's listener."""
        said, heard = (
            alternatives.greedy(speaker, self.rounds),
            Utterances.of(self.rounds.utterances),
        )
        tokens = speaker.read(heard.texts).length[heard.index].sum()
        per_token = speaker.log_likelihood_of_tokens(heard, self.rounds).sum() / tokens
        measures = {
            "listener": self._credit(listener),
            "joint": self._credit(listener, said),
            "perplexity": np.exp(-per_token),
            "greedy_tokens": token_counts(said),
            "said": np.array(said.tolist(), str),
        }
        if base_seed is not None:
            stranger = self._listener("base", self._stranger(base_seed))
            measures["stranger"] = self._credit(stranger, said)
        return measures

    def _game(self, name: str, seed: int) -> Measures:
        """Log-probabilities. The control remembers as many rounds, but of random games."""
        rounds, listener = self.rounds, self._listener(name, seed)
        literal = listener(Utterances.of(rounds.utterances), rounds)
        partner = game_memories.load(self.job.workdir, self.models[name], seed)
        mixed = dataclasses.replace(
            rounds, game=np.random.default_rng(seed).permutation(rounds.game)
        )
        return {
            "none": literal,
            "own": partner.hear(rounds, literal),
            "mixed": partner.hear(mixed, literal),
        }


def token_counts(said: Utterances) -> np.ndarray:
    return np.array([len(tokenize(text)) for text in said.texts])[said.index]
