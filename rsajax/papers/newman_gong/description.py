"""The report: its order and its prose."""

from collections.abc import Mapping
from typing import Any

from rsajax.analysis.report import Block, Number, Prose, Report, Round, Section, Swatches
from rsajax.papers import record
from rsajax.papers.newman_gong import conventions, picture, plan
from rsajax.papers.newman_gong.tables import LABELS, Tables, interval, verdict
from rsajax.papers.newman_gong.work import SHUFFLES

_SPEAKERS_SHOWN = ("speaker_listener", "dnc_fourier", "joint")


def describe(findings: Mapping[str, Any]) -> Report:
    tables = Tables(findings)
    repeated = [conventions.section(findings)] if "conventions" in findings else []
    return Report(
        "Common ground in color reference games, after Newman and Gong",
        preface=record.preface(findings),
        sections=[
            Section("The paper's models", _models(findings, tables)),
            Section("The memory does the work", _memory(findings, tables)),
            Section("With little game data", _little_data(findings, tables)),
            Section("Remembering the game", _game(findings, tables)),
            *(Section("Conventions in repeated games", blocks) for blocks in repeated),
            Section("Training jointly", _joint(findings, tables)),
            Section("How much speakers say", _verbosity(tables)),
            Section("Training", [tables.training()]),
        ],
    )


def _models(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    glove = findings["configs"]["speaker_listener"]["speaker"]["glove"]
    rounds = [
        Round(
            each["colors"],
            {"Corpus": each["person"]} | {LABELS[n]: each["said"][n] for n in _SPEAKERS_SHOWN},
        )
        for each in findings["rounds"]
    ]
    caption = (
        f"Figure 4: random {findings['split']} rounds of each condition, with the corpus's words "
        "and those of the first seed's speakers. The target comes first."
    )
    return [
        Prose(
            "Joint accuracy is the listener's on its own speaker's greedy utterances, and "
            "listener-only accuracy is on the corpus's. Speaker-Listener is the paper's model"
            f"{'' if glove else ', less its GloVe vectors (give --glove)'}. The DNC rows are this "
            "library's Base model, with each color's features replaced by a read from a memory of "
            "the xkcd color survey. The last row is their control: Base with Fourier features."
        ),
        tables.accuracy(),
        Swatches("figure4", caption, rounds),
    ]


def _memory(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    return [
        Prose(
            "A slot holds a color, as its key, and a name that someone gave that color. A read "
            "returns names alone. Wiping zeroes the names, so that all colors tie. Shuffling keeps "
            "every key and name, but pairs them at random, "
            f"{SHUFFLES} times a seed. All seeds share one memory of each kind."
        ),
        tables.harms(),
        picture.memory_map(findings["maps"]),
    ]


def _little_data(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    verdicts = (f"with {each['share']:.0%}, {verdict(each)}" for each in findings["shares"])
    return [
        Prose(
            "Prior knowledge should count most where there are few games to learn from. The same "
            "random rounds train every seed, and the memory keeps the whole survey. Intervals come "
            f"from resampling the scored games. The memory's effect: {'; '.join(verdicts)}."
        ),
        tables.shares(),
    ]


def _game(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    return [
        Prose(
            "After each round, its words and its revealed target are written to a memory that "
            "starts each game empty. A later round reads it with its own words, and the read moves "
            "the scores of Base's frozen listener. As a control, the same listener remembers as "
            "many rounds, but drawn from random games. Remembering its own game brings "
            f"{verdict(findings['game']['own'])} in accuracy."
        ),
        tables.game(),
    ]


def _joint(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    gain = findings["joint_gain"]
    return [
        Prose(
            "Base's speaker and listener learn on together, to raise their expected success, while "
            "both keep fitting the corpus's utterances. A private code would serve the partner "
            "alone, so the speaker also talks to a stranger: another seed's listener, which it "
            f"never trained with. There it shows {verdict(gain)}: "
            f"{Number.percent(gain['gain'])} points (95% interval: {interval(gain)})."
        ),
        tables.joint(),
    ]


def _verbosity(tables: Tables) -> list[Block]:
    rgb, fourier = map(tables.change_in_length, plan.MEMORIES)
    return [
        Prose(
            "Greedy decoding favors short utterances, so samples are what to set beside people. "
            "A model says at most 20 tokens. Against Base, the memory of the survey changes a "
            f"sample's length by {rgb} tokens with RGB keys, and by {fourier} with Fourier keys."
        ),
        tables.verbosity(),
    ]
