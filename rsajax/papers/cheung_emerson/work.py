"""All that needs the networks. Each piece ends in a file, and is skipped if that file exists."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath

from rsajax import metrics
from rsajax.agents import monroe
from rsajax.agents.dyad import Dyad
from rsajax.agents.pool import Pool
from rsajax.agents.shapes import on_accelerator
from rsajax.agents.speaker import LiteralSpeaker
from rsajax.agents.utterances import Utterances
from rsajax.config import Config, NetworkConfig
from rsajax.data.files import write_arrays
from rsajax.papers import schedule
from rsajax.papers.cheung_emerson import plan
from rsajax.papers.schedule import Step
from rsajax.runs import dyads, lessons, parts
from rsajax.runs.job import Job
from rsajax.runs.transcripts import Transcripts


@dataclasses.dataclass(frozen=True)
class Work:
    job: Job
    models: Mapping[str, Config]
    beam_sizes: Sequence[int]
    _speakers: dict[int, LiteralSpeaker] = dataclasses.field(default_factory=dict)

    @property
    def base(self) -> Config:
        """Every model has this one's speaker, splits and beam size."""
        return self.models["base"]

    @property
    def searching_seeds(self) -> range:
        return range(min(plan.SEARCHING_SEEDS, self.base.seeds))

    @property
    def sampling_seeds(self) -> range:
        return range(min(plan.SAMPLING_SEEDS, self.base.seeds))

    def gains_path(self, seed: int) -> epath.Path:
        """For each model, L2's credit less L0's, [beam sizes, dev rounds]."""
        return self.job.workdir.path / "beam_gains" / f"seed_{seed}.npz"

    def monroe_path(self, split: str, seed: int) -> epath.Path:
        """For each "model/agent", log-probabilities [N, S]."""
        return self.job.workdir.path / "monroe" / f"{split}_seed_{seed}.npz"

    def finish(self, *, quick: bool) -> None:
        seeds = range(self.base.seeds)
        speakers = self._training("the speakers", self.base.speaker, seeds)
        listeners = {
            name: self._training(name, config.listeners[0], range(config.seeds))
            for name, config in self.models.items()
        }

        def trained(*names: str) -> list[Step]:
            return [speakers, *(listeners[name] for name in names)]

        spoken = Step("Alternatives", self._speak, seeds, trained())
        other_sizes = sorted({*self.beam_sizes} - {self.base.beam_size}, reverse=True)
        searched = Step("Other beam sizes", self._search, other_sizes, trained())
        samples = [(split, seed) for seed in self.sampling_seeds for split in self.base.splits]
        sampled = Step("Sampled alternatives", self._sample, samples, trained(*plan.WITH_SAMPLES))
        scored = [
            Step(
                f"Scoring {name}",
                functools.partial(dyads.run, self.job, self.models[name], model=name),
                after=[spoken, *trained(name)],
            )
            for name in sorted(self.models, key=lambda name: self.models[name].listeners[0].epochs)
        ]
        ready = [spoken, searched, *trained(*plan.WITH_BEAMS)]
        gains = Step("L2 by beam size", self._weigh_beams, self.searching_seeds, ready)
        steps = [speakers, *listeners.values(), spoken, searched, sampled, *scored, gains]
        # On a CPU the arithmetic fills every core, unless the run is so short that it all compiles.
        schedule.run(steps, overlap=quick or on_accelerator())

    def _training(self, name: str, network: NetworkConfig, seeds: range) -> Step:
        return Step(f"Training {name}", lambda: lessons.train(self.job, [network], seeds))

    def _speak(self, seed: int) -> None:
        for split in self.base.splits:
            self._transcripts(seed).beams(split, self.base.beam_size)
            self._transcripts(seed).greedy(split)

    def _search(self, size: int) -> None:
        for seed in self.searching_seeds:
            self._transcripts(seed).beams("dev", size)

    def _sample(self, split_and_seed: tuple[str, int]) -> None:
        split, seed = split_and_seed
        if (path := self.monroe_path(split, seed)).exists():
            return
        both = [self._dyad(name, seed) for name in plan.WITH_SAMPLES]
        each = monroe.listeners(both, getattr(self.job.corpus, split), seed=seed)
        named = zip(plan.WITH_SAMPLES, each, strict=True)
        write_arrays(path, {f"{name}/{a}": agents[a] for name, agents in named for a in agents})

    def _weigh_beams(self, seed: int) -> None:
        if (path := self.gains_path(seed)).exists():
            return
        rounds = self.job.corpus.dev
        beams = (self._transcripts(seed).beams("dev", size) for size in self.beam_sizes)
        pool, gains = Pool.of([beam.without_repeats(rounds.utterances) for beam in beams]), {}
        for name in plan.WITH_BEAMS:
            dyad = self._dyad(name, seed)
            heard = dyad.literal(Utterances.of(rounds.utterances), rounds)
            pragmatic = pool.pragmatic(dyad, rounds, heard, alpha=dyad.config.alpha)
            credit = np.asarray(metrics.credit(np.stack([heard, *pragmatic])))
            gains[name] = credit[1:] - credit[0]
        write_arrays(path, gains)

    def _speaker(self, seed: int) -> LiteralSpeaker:
        if seed not in self._speakers:
            self._speakers[seed] = parts.speaker(self.job.workdir, self.base.speaker, [seed])
        return self._speakers[seed]

    def _transcripts(self, seed: int) -> Transcripts:
        return Transcripts(self.job, self._speaker(seed), seed)

    def _dyad(self, name: str, seed: int) -> Dyad:
        config = self.models[name]
        listener = parts.listener(self.job.workdir, config.listeners[0], [seed])
        return Dyad(config, (listener,), self._speaker(seed))
