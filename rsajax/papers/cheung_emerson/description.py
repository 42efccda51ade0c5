"""The report: its order and its prose."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rsajax.analysis.report import Block, Cell, Number, Prose, Report, Round, Section, Swatches
from rsajax.papers import published, record
from rsajax.papers.cheung_emerson import claims, contrasts, figures, monroe, plan
from rsajax.papers.cheung_emerson.tables import Tables

_KINDS_OF_ROUND = {
    "mended": "L2 mends L0",
    "spoiled": "L2 spoils L0",
    "person_right": "The person is right and L2 wrong",
    "model_right": "L2 is right and the person wrong",
}


def describe(findings: Mapping[str, Any]) -> Report:
    tables, run = Tables(findings), findings["run"]
    sections = [
        Section("What replicates" if run["standard"] else "The claims", _claims(findings, tables)),
        Section("The models", _models(findings, tables)),
        *(_rest_of_the_paper(findings, tables) if tables.is_whole else ()),
        Section("Bootstrap tests", _tests(findings, tables)),
        Section("Rounds", [_swatches(findings, kind) for kind in findings["rounds"]]),
        Section("Training", _training(findings, tables)),
    ]
    paper = "“Colour Me Uncertain” (Cheung and Emerson 2024)"
    title = f"A replication of {paper}" if run["standard"] else f"{paper}, on {run['data']}"
    return Report(title, sections, record.preface(findings))


def _claims(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    if findings["run"]["quick"]:
        return [Prose("A quick run gives no verdicts."), claims.evidence(findings)]
    blocks: list[Block] = [claims.verdicts(findings), claims.evidence(findings)]
    if findings["run"]["standard"]:
        return blocks
    elsewhere = (
        "The paper's claims are about Colors in Context. These verdicts say whether they carry "
        "over to this corpus, whose accuracies cannot be compared with the paper's."
    )
    return [Prose(elsewhere), *blocks]


def _models(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    noun = tables.noun
    blocks: list[Block] = [
        Prose(
            "A dyad is a listener and a speaker. L0 is the literal listener. L2 reasons about what "
            f"else the speaker might have said: a beam of {findings['beam_size']} utterances for "
            f"each {noun}. A tie among k {noun}s that includes the right one counts 1/k. A "
            f"perplexity of 1 is certain and right; a guess has the number of {noun}s."
        )
    ]
    if not tables.are_colors:
        one_model = (
            "The paper's quadratic scores single colors. The head for these referents gives a log "
            "truth value, which is never above 0, so there is nothing to clamp: Base and Base "
            "Clamped are one model, and it is trained once."
        )
        blocks.append(Prose(one_model))
    elif tables.is_whole:
        blocks.append(figures.worked_example())
    blocks.append(tables.accuracy("table1", "Table 1: accuracy", tables.main_models))
    if findings["people"] and not findings["run"]["simulated"]:
        share = findings["people"]["accuracy"]
        blocks.append(Prose(f"People pick the target in {share:.2%} of these rounds."))
    if tables.comparable:
        theirs = published.MONROE_ACCURACY["test"]
        blocks.append(
            Prose(
                f"The paper's table also has Monroe et al.'s L0 ({theirs['l0']}) and their blend "
                f"Le ({theirs['le']})."
            )
        )
    if plan.THROUGH_RSA in tables.models:
        blocks.append(_through_rsa(findings))
    if findings["models"]["base"]["l2"]["by_condition"]:
        return [*blocks, tables.conditions()]
    return [*blocks, Prose("The data names no conditions, so there is no Table 2.")]


def _through_rsa(findings: Mapping[str, Any]) -> Prose:
    tests = {tuple(test["key"]): test for test in findings["tests"]}
    l0, l2 = (
        f"{100 * np.mean(test['differences']):+z.2f} points ({claims.span(test)})"
        for test in (tests[*contrasts.THROUGH_RSA, agent] for agent in ("l0", "l2"))
    )
    text = (
        "Base through RSA is not the paper's. After McDowell and Goodman (2019), it is trained so "
        "that its L2 picks the target, with other utterances of the batch as the alternatives and "
        f"α = {findings['models'][plan.THROUGH_RSA]['listener']['recursion']:g}, which its L2 "
        f"keeps. Beside Base's dyads of the same seeds, that changes L0 by {l0} and L2 by {l2}."
    )
    if findings["are_published_grids"]:
        literal, through = published.GRIDS_ACCURACY[findings["split"]]
        text += (
            f" On these rounds it took their own listener from {literal:.2f}% to {through:.2f}%, "
            f"a gain of {through - literal:.1f} points."
        )
    return Prose(text)


def _rest_of_the_paper(findings: Mapping[str, Any], tables: Tables) -> list[Section]:
    fuzzy = "base_clamped" if tables.are_colors else "base"
    shown = tables.trained("pure_indep", "applied_indep", *plan.STARTS, fuzzy)
    histograms = figures.marginals(
        {name: tables.models[name] for name in shown}, findings["split"], tables.noun
    )
    positive = [tables.positive_scores()] if tables.are_colors else []
    return [
        Section("Marginals and scores", [tables.marginals(), histograms, *positive]),
        Section("Target disagreements", _disagreements(tables)),
        Section(
            "Alternatives", [figures.beam_gains(findings["beams"], tables.noun), tables.beams()]
        ),
        Section("Tuning, and Monroe et al.", _tuning(findings, tables)),
        Section("Beyond the paper", _beyond(findings, tables)),
    ]


def _disagreements(tables: Tables) -> list[Block]:
    if "applied_indep.drop" not in tables.models:
        return [Prose("Tables 4 and 5, and their claim, need listeners' choices in every split.")]
    return [
        Prose(
            "The first letter says what the listener learns, and the second what counts as right: "
            f"the speaker's target (S) or the {tables.noun} that the human listener picked (L). ND "
            "leaves the rounds where those differ out of training."
        ),
        tables.strategies("table4", "Table 4: accuracy by strategy", ["applied_indep"]),
        tables.strategies("table5", "Table 5: the same for each model", plan.WITH_STRATEGIES),
    ]


def _tuning(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    return [
        Prose("Untuned is the Base listener trained as Monroe et al.'s was: Adadelta, no dropout."),
        tables.accuracy("tuning", "Accuracy with and without tuning", ["untuned", "base"]),
        Prose(
            "Monroe et al.'s L1 inverts the speaker. Their L2 is the mean over "
            f"{monroe.DRAWS} draws of {monroe.SAMPLES} sampled alternatives a {tables.noun}, with "
            f"α = {monroe.ALPHA}. La blends L0 with L1, Lb blends L0 with L2, and Le blends those "
            "two, all with the weights that they fitted to Colors in Context. The speaker here is "
            "that of the other tables, not theirs."
        ),
        *map(tables.monroe, findings["monroe"]),
    ]


def _beyond(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    start, noun = findings["models"]["applied_indep"]["listener"]["sigma_start"], tables.noun
    variants = ["applied_indep", *plan.STARTS, "applied_correlated", "applied_max"]
    starts = (
        f"The paper does not say where Σ starts. Applied Indep starts here from {start:g} times "
        "the identity. From the identity itself, marginals start near 0, where Applied is nearly "
        "the Base model, and so can hardly differ from it. Table 3 and Figure 4 show where they "
        "end from that start and from a small Σ."
    )
    blocks: list[Block] = [Prose(starts)] if tables.are_colors else []
    blocks.append(tables.accuracy("variants", "Accuracy of variants of Applied", variants))
    if not (coupling := findings["coupling"]):
        return [*blocks, Prose(f"The contexts have too many {noun}s for Applied Correlated.")]
    strength, scale = (Number.mean(coupling[name]) for name in ("strength", "length_scale"))
    features = "Fourier features" if tables.are_colors else "features, averaged over any parts,"
    learned = (
        f"Applied Correlated lets the truth values of like {noun}s go together, which the paper "
        f"leaves for future work. The coupling of two {noun}s is the log odds ratio of their truth "
        "values given the rest: strength × exp(-d² / (2 × scale²)), where d is the distance "
        f"between their {features} over the square root of the number of features. Both "
        f"parameters start at 1. It learned a strength of {strength} and a scale of {scale}."
    )
    return [*blocks, Prose(learned), tables.coupling()]


def _tests(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    text = (
        "The paper does not say what it resamples, so each test is done twice. Resampling seeds "
        "asks whether training again would give the same result on these games. Resampling whole "
        "games, with the dyads averaged, asks whether these networks would give it with other "
        f"players.{' The beams are compared on dev.' * tables.is_whole}"
    )
    return [Prose(text), claims.table(findings["tests"], standard=tables.comparable)]


def _training(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    speaker = findings["speaker"]
    shared = (
        f"The same speakers serve every model. Optimizer: {speaker['optimizer']}; rate: "
        f"{speaker['learning_rate']:g}; epochs: {speaker['epochs']}."
    )
    choices = (
        "The optimizers, rates and dropout are the paper's. It leaves open the weight averaging, "
        "the starting weights and the epochs."
        if tables.are_colors
        else "The paper's settings are for single colors, so these are rsajax's own."
    )
    trials = [tables.trials()] if findings.get("search") else []
    return [Prose(choices), *trials, tables.training(), Prose(shared)]


def _swatches(findings: Mapping[str, Any], kind: str) -> Swatches:
    rounds, split = findings["rounds"][kind], findings["split"]

    def shown(round_: Mapping[str, Any]) -> Round:
        marks: dict[str, list[Cell]] = {
            agent.upper(): [Number(p) for p in round_[agent]] for agent in ("l0", "l2")
        }
        if round_["choice"] is not None:
            places = range(len(round_["colors"]))
            marks["Person"] = ["picked" if i == round_["choice"] else None for i in places]
        looks = (round_.get(key, ()) for key in ("pictures", "captions"))
        return Round(round_["colors"], {"Utterance": round_["utterance"]}, marks, *looks)

    caption = (
        f"{_KINDS_OF_ROUND[kind]} in {rounds['count']:,} of the {split} rounds, for Base's first "
        "dyad. These are drawn at random. The target comes first; the numbers are probabilities."
    )
    return Swatches(f"rounds_{kind}", caption, [shown(each) for each in rounds["shown"]])
