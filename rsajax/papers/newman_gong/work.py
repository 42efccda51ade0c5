"""All that needs the networks. Each piece ends in a file, and is skipped if that file exists.

The paper has no pragmatic listener, so nothing here searches for alternatives.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from etils import epath

from rsajax import metrics
from rsajax.agents import partner, sampling
from rsajax.agents.listener import LiteralListener
from rsajax.agents.perception import Recollection
from rsajax.agents.speaker import LiteralSpeaker
from rsajax.agents.utterances import Utterances
from rsajax.config import Config
from rsajax.data.files import read_arrays, write_arrays
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import tokenize
from rsajax.papers import schedule
from rsajax.papers.newman_gong import plan
from rsajax.papers.schedule import Step
from rsajax.runs import common_ground, lessons, parts
from rsajax.runs.job import Job

SHUFFLES = 3  # a seed: any one pairing of keys and names is lucky or unlucky by several points

Measures = dict[str, Any]  # NumPy arrays, most with an entry a round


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
            trained[name] = [
                add(f"{name} listeners", lessons.train, [listener], seeds, after=ready)
            ]
            if name in plan.MAIN:
                title = f"{name} speakers"
                trained[name].append(add(title, lessons.train, [speaker], self.seeds, after=ready))

        for name in plan.MEMORIES:  # in turn, so that the survey is fetched once
            network, earlier = self.models[name].speaker, list(memories.values())
            memories[network.features] = add(name, lessons.fill_memory, network, after=earlier)
        train("base")
        train("speaker_listener")
        for name, stage, config in (
            ("joint", common_ground.train_jointly, self.models["base"]),
            ("game", common_ground.train_game_memories, self.models["game"]),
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
        if not (path := self._path(name, seed)).exists():
            write_arrays(path, measure(name, seed))

    def _path(self, name: str, seed: int) -> epath.Path:
        return self.job.workdir.path / "measures" / name / f"seed_{seed}.npz"

    def _listener(self, name: str, seed: int) -> LiteralListener:
        return parts.listener(self.job.workdir, self.models[name].listeners[0], [seed])

    def _credit(self, listener: LiteralListener, said: Utterances | None = None) -> np.ndarray:
        """How the listener does in each round with these utterances, or else with people's."""
        said = said or Utterances.of(self.rounds.utterances)
        return np.asarray(metrics.credit(listener.hear(said, self.rounds).log_probs))

    def _listener_alone(self, name: str, seed: int) -> Measures:
        return {"listener": self._credit(self._listener(name, seed))}

    def _pair(self, name: str, seed: int) -> Measures:
        dyad = parts.dyad(self.job.workdir, self.models[name], seed)
        (listener,), speaker = dyad.listeners, dyad.speaker
        measures = self._together(listener, speaker, seed if name == "base" else None)
        if name != "speaker_listener":
            random = np.random.default_rng(seed)
            sampled = sampling.alternatives(speaker, self.rounds, count=1, random=random)
            measures["sampled_tokens"] = token_counts(sampled[:, 0, 0])
        if memory := listener.perceive.memory:
            shuffles = (memory.shuffled(seed * SHUFFLES + turn) for turn in range(SHUFFLES))
            measures["shuffled"] = np.mean([self._harmed(listener, m) for m in shuffles], axis=0)
            measures["wiped"] = self._harmed(listener, memory.wiped())
        return measures

    def _harmed(self, listener: LiteralListener, memory: Recollection) -> np.ndarray:
        perceive = dataclasses.replace(listener.perceive, memory=memory)
        return self._credit(dataclasses.replace(listener, perceive=perceive))

    def _joint(self, name: str, seed: int) -> Measures:
        dyad = common_ground.jointly_trained(self.job.workdir, self.models["base"], seed)
        return self._together(dyad.listeners[0], dyad.speaker, seed)

    def _together(
        self, listener: LiteralListener, speaker: LiteralSpeaker, base_seed: int | None
    ) -> Measures:
        """A pair that comes from Base is also scored with a stranger: the next seed's listener."""
        said = speaker.greedy(self.rounds)
        per_token = (
            speaker.log_likelihood(self.rounds).sum() / speaker.read(self.rounds).length.sum()
        )
        measures = {
            "listener": self._credit(listener),
            "joint": self._credit(listener, said),
            "perplexity": np.exp(-per_token),
            "greedy_tokens": token_counts(said),
            "said": np.array(said.tolist(), str),
        }
        if base_seed is not None:
            stranger = self._listener("base", (base_seed + 1) % max(2, len(self.seeds)))
            measures["stranger"] = self._credit(stranger, said)
        return measures

    def _game(self, name: str, seed: int) -> Measures:
        """Log-probabilities. The control remembers as many rounds, but of random games."""
        rounds, listener = self.rounds, self._listener(name, seed)
        literal = listener.hear(Utterances.of(rounds.utterances), rounds).log_probs
        memory = common_ground.game_memory(self.job.workdir, self.models[name], seed)
        mixed = dataclasses.replace(
            rounds, game=np.random.default_rng(seed).permutation(rounds.game)
        )
        return {
            "none": literal,
            "own": partner.hear(memory, rounds, literal),
            "mixed": partner.hear(memory, mixed, literal),
        }


def token_counts(said: Utterances) -> np.ndarray:
    return np.array([len(tokenize(text)) for text in said.texts])[said.index]
