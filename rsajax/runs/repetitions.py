"""A run's figures by repetition, which training leaves beside its results."""

import dataclasses
import io

import numpy as np
import pandas as pd

from rsajax import metrics
from rsajax.agents.remembering import history
from rsajax.agents.utterances import Utterances
from rsajax.analysis import repetitions
from rsajax.analysis.repetitions import Measures
from rsajax.data.rounds import Rounds
from rsajax.referents.kind import Parsed
from rsajax.runs import game_memories, provenance, scoring
from rsajax.runs.run import Run
from rsajax.storage import files
from rsajax.training import progress

MOST_SPOKEN = 1500  # rounds, since a speaker goes one at a time


def record(run: Run, rounds: Rounds) -> None:
    """Writes a table and its figure, given the split that the run was last scored on."""
    path = run.folder / "repetitions.csv"
    if not repetitions.are_counted(rounds):
        return
    memory = run.workdir.stage_folder(game_memories.STAGE, 0) / "weights"
    if not provenance.renew(run.workdir, path, [run.folder / "results.json", memory]):
        return
    means, drawn = by_repetition(run, rounds), io.BytesIO()
    repetitions.figure(means).savefig(drawn, format="png", dpi=110)
    files.write_bytes(path.with_suffix(".png"), drawn.getvalue())
    files.write_bytes(path, means.round(4).to_csv().encode())


def by_repetition(run: Run, rounds: Rounds, most_spoken: int | None = None) -> pd.DataFrame:
    """Every dyad listens to people, and then the first speaks to the last."""
    dyads = [dataclasses.replace(run, seed=seed) for seed in range(run.config.seeds)]
    heard = scoring.stored(run.folder, run.config, run.config.splits[-1])
    measures = [
        repetitions.of_listener(dyad.partner, rounds, predictions["l0"])
        for dyad, predictions in zip(dyads, heard, strict=True)
    ]
    spoken = np.concatenate(history.games(rounds))[: most_spoken or MOST_SPOKEN]
    played = self_play(dyads[0], dyads[-1], rounds[spoken])
    measures.append({name: np.full(len(rounds), np.nan) for name in played})
    for name, values in played.items():
        measures[-1][name][spoken] = values
    return repetitions.table(rounds, measures)


def self_play(speaker: Run, listener: Run, rounds: Rounds) -> Measures:
    """Two dyads play the games' targets in people's order, and each is told the outcomes."""
    said, random = rounds.utterances.copy(), np.random.default_rng(0)
    understood, contexts = np.zeros(len(rounds)), rounds.contexts
    with progress.stage("Speaking", len(rounds)) as advance:
        for number, rows in enumerate(history.games(rounds)):
            talker, hearer = (x.game(seed=number, extrapolate=True) for x in (speaker, listener))
            for row in rows:
                order = random.permutation(len(contexts[row]))  # or a tie would go to the target
                cells, target = [Parsed(contexts[row][x]) for x in order], int(order.argmin())
                said[row] = talker.speak(cells, target)
                choice = int(hearer.listen(said[row], cells).argmax())
                talker.tell(choice=choice)
                hearer.tell(target=target)
                understood[row] = choice == target
                advance(1, "")
    alone = np.asarray(metrics.credit(listener.listener(Utterances.of(said), rounds)))
    talk = repetitions.of_talk(dataclasses.replace(rounds, utterances=said))
    return talk | {"understood": understood, "understood_alone": alone}
