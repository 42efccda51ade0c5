"""All that needs the networks. Each piece ends in a file, and is skipped while that is current."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath

from rsajax import agents, metrics
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.compiling import on_accelerator
from rsajax.config import Config, NetworkConfig
from rsajax.papers import schedule
from rsajax.papers.cheung_emerson import monroe, plan
from rsajax.papers.schedule import Step
from rsajax.runs import loading, provenance, scoring, stages
from rsajax.runs.job import Job
from rsajax.runs.transcripts import Transcripts
from rsajax.storage.files import write_arrays


@dataclasses.dataclass(frozen=True)
class Work:
    job: Job
    models: Mapping[str, Config]
    beam_sizes: Sequence[int] = ()  # without them, the models are only trained and scored
    _speakers: dict[int, NeuralSpeaker] = dataclasses.field(default_factory=dict)

    @property
    def base(self) -> Config:
        """The paper's models have this one's speaker, splits and beam size."""
        return next(iter(self.models.values()))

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
        own = [name for name in self.models if plan.is_papers(name)]
        listeners = {
            name: self._training(name, config.listeners[0], range(config.seeds))
            for name, config in self.models.items()
            if name in own
        }

        def trained(*names: str) -> list[Step]:
            return [speakers, *(listeners[name] for name in names)]

        spoken = Step("Alternatives", self._speak, seeds, trained())
        scored = [
            self._scoring(name, after=[spoken, *trained(name)])
            for name in sorted(own, key=lambda name: self.models[name].listeners[0].epochs)
        ]
        for name in (name for name in self.models if name not in own):
            scored.append(self._scoring(name, after=[*scored]))  # it may share their networks
        steps = [speakers, *listeners.values(), spoken, *scored]
        if self.beam_sizes:
            other_sizes = sorted({*self.beam_sizes} - {self.base.beam_size}, reverse=True)
            samples = [(split, seed) for seed in self.sampling_seeds for split in self.base.splits]
            steps += [
                searched := Step("Other beam sizes", self._search, other_sizes, trained()),
                Step("Sampled alternatives", self._sample, samples, trained(*plan.WITH_SAMPLES)),
                Step("L2 by beam", self._weigh_beams, self.searching_seeds, [searched, *scored]),
            ]
        # On a CPU the arithmetic fills every core, unless the run is so short that it all compiles.
        schedule.run(steps, overlap=quick or on_accelerator())

    def _training(self, name: str, network: NetworkConfig, seeds: range) -> Step:
        return Step(f"Training {name}", lambda: stages.train(self.job, [network], seeds))

    def _scoring(self, name: str, *, after: list[Step]) -> Step:
        score = functools.partial(scoring.run, self.job, self.models[name], model=name)
        return Step(f"Scoring {name}", score, after=after)

    def _speak(self, seed: int) -> None:
        for split in self.base.splits:
            self._transcripts(seed).beams(split, self.base.beam_size)
            self._transcripts(seed).greedy(split)

    def _search(self, size: int) -> None:
        for seed in self.searching_seeds:
            self._transcripts(seed).beams("dev", size)

    def _sample(self, split_and_seed: tuple[str, int]) -> None:
        split, seed = split_and_seed
        if not self._is_due(path := self.monroe_path(split, seed), plan.WITH_SAMPLES, seed):
            return
        both = [self._listener(name, seed) for name in plan.WITH_SAMPLES]
        rounds = getattr(self.job.corpus, split)
        each = monroe.listeners(both, self._speaker(seed), rounds, seed=seed)
        named = zip(plan.WITH_SAMPLES, each, strict=True)
        write_arrays(path, {f"{name}/{a}": found[a] for name, found in named for a in found})

    def _weigh_beams(self, seed: int) -> None:
        if not self._is_due(path := self.gains_path(seed), plan.WITH_BEAMS, seed):
            return
        rounds, gains = self.job.corpus.dev, {}
        heard = agents.Utterances.of(rounds.utterances)
        for name in plan.WITH_BEAMS:
            dyad = scoring.fitted_dyad(self.job.workdir, self.models[name], name, seed)
            beams = (self._transcripts(seed).beams("dev", size) for size in self.beam_sizes)
            reasoning = (dataclasses.replace(dyad, alternatives=x).pragmatic() for x in beams)
            beliefs = [listen(heard, rounds) for listen in (dyad.literal, *reasoning)]
            credit = np.asarray(metrics.credit(np.stack(beliefs)))
            gains[name] = credit[1:] - credit[0]
        write_arrays(path, gains)

    def _is_due(self, path: epath.Path, names: Sequence[str], seed: int) -> bool:
        workdir = self.job.workdir
        basis = [x for name in names for x in loading.weights_of(workdir, self.models[name], seed)]
        return provenance.renew(workdir, path, basis)

    def _speaker(self, seed: int) -> NeuralSpeaker:
        if seed not in self._speakers:
            self._speakers[seed] = loading.speaker(self.job.workdir, self.base.speaker, [seed])
        return self._speakers[seed]

    def _transcripts(self, seed: int) -> Transcripts:
        return Transcripts(self.job, self.base.speaker, seed, self._speaker(seed))

    def _listener(self, name: str, seed: int) -> NeuralListener:
        return loading.listener(self.job.workdir, self.models[name].listeners[0], [seed])
