"""The report: its order and its prose."""

from collections.abc import Mapping
from typing import Any

from rsajax.analysis.report import Block, Cell, Number, Prose, Report, Round, Section, Swatches
from rsajax.papers import published, record
from rsajax.papers.cheung_emerson import claims, figures, monroe, plan
from rsajax.papers.cheung_emerson.tables import Tables

_KINDS_OF_ROUND = {
    "mended": "L2 mends L0",
    "spoiled": "L2 spoils L0",
    "person_right": "The person is right and L2 wrong",
    "model_right": "L2 is right and the person wrong",
}


def describe(findings: Mapping[str, Any]) -> Report:
    tables, split, tests = Tables(findings), findings["split"], findings["tests"]
    return Report(
        "A replication of “Colour Me Uncertain” (Cheung and Emerson 2024)",
        preface=record.preface(findings),
        sections=[
            Section("What replicates", [claims.verdicts(tests)]),
            Section("The six models", _six_models(findings, tables)),
            Section(
                "Marginals and scores",
                [
                    tables.marginals(),
                    figures.marginals(findings["models"], split),
                    tables.positive_scores(),
                ],
            ),
            Section("Target disagreements", _disagreements(tables)),
            Section("Alternatives", [figures.beam_gains(findings["beams"]), tables.beams()]),
            Section("Tuning, and Monroe et al.", _tuning(findings, tables)),
            Section("Beyond the paper", _beyond(findings, tables)),
            Section(
                "Bootstrap tests",
                [
                    Prose(
                        "The paper does not say what it resamples, so each test is done twice. "
                        "Resampling seeds asks whether training again would give the same result "
                        "on these games. Resampling whole games, with the dyads averaged, asks "
                        "whether these networks would give it with other players."
                    ),
                    claims.table(tests, standard=tables.comparable),
                ],
            ),
            Section("Rounds", [_swatches(findings, kind) for kind in findings["rounds"]]),
            Section("Training", _training(findings, tables)),
        ],
    )


def _six_models(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    blocks: list[Block] = [
        Prose(
            "A dyad is a listener and a speaker. L0 is the literal listener. L2 reasons about what "
            f"else the speaker might have said: a beam of {findings['beam_size']} utterances for "
            "each color. A tie among k colors that includes the right one counts 1/k. A perplexity "
            "of 1 is certain and right; a guess has the number of colors."
        ),
        figures.worked_example(),
        tables.accuracy("table1", "Table 1: accuracy", tables.main_models),
    ]
    if findings["people"] and not findings["run"]["simulated"]:
        share = findings["people"]["accuracy"]
        blocks.append(Prose(f"People pick the target in {share:.2%} of these rounds."))
    if tables.comparable:
        theirs = published.MONROE_ACCURACY["test"]
        blocks.append(
            Prose(
                f"The paper's table also has Monroe et al.'s L0 ({theirs['l0']}) and their blend "
                f"Le ({theirs['le']}), which are replicated in a section below."
            )
        )
    if findings["models"]["base"]["l2"]["by_condition"]:
        return [*blocks, tables.conditions()]
    return [*blocks, Prose("The data names no conditions, so there is no Table 2.")]


def _disagreements(tables: Tables) -> list[Block]:
    if "applied_indep.drop" not in tables.models:
        return [Prose("Tables 4 and 5 need listeners' choices in every split of the data.")]
    return [
        Prose(
            "The first letter says what the listener learns, and the second what counts as right: "
            "the speaker's target (S) or the color that the human listener picked (L). ND leaves "
            "the rounds where those differ out of training."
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
            f"{monroe.DRAWS} draws of {monroe.SAMPLES} sampled alternatives a color, with "
            f"α = {monroe.ALPHA}. La blends L0 with L1, Lb blends L0 with L2, and Le blends those "
            "two, all with their weights. The speaker here is this paper's, not theirs."
        ),
        *map(tables.monroe, findings["monroe"]),
    ]


def _beyond(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    start = findings["models"]["applied_indep"]["listener"]["sigma_start"]
    variants = ["applied_indep", "applied_identity", "applied_correlated", "applied_max"]
    blocks: list[Block] = [
        Prose(
            f"The paper does not say where Σ starts. Pure and Applied start here from {start:g} "
            "times the identity. From the identity itself, marginals start near 0, where Applied "
            "is nearly the Base model; Table 3 and Figure 4 show where they end from both starts."
        ),
        tables.accuracy("variants", "Accuracy of variants of Applied", variants),
    ]
    if not (coupling := findings["coupling"]):
        return [*blocks, Prose("The contexts have too many colors for Applied Correlated.")]
    strength, scale = (Number.mean(coupling[name]) for name in ("strength", "length_scale"))
    learned = (
        "Applied Correlated lets the truth values of like colors go together, which the paper "
        "leaves for future work. The coupling of two colors is the log odds ratio of their truth "
        "values given the rest: strength × exp(-d² / (2 × scale²)), where d is the distance "
        "between their Fourier features over the square root of the number of features. Both "
        f"parameters start at 1. It learned a strength of {strength} and a scale of {scale}."
    )
    return [*blocks, Prose(learned), tables.coupling()]


def _training(findings: Mapping[str, Any], tables: Tables) -> list[Block]:
    speaker = findings["speaker"]
    shared = (
        f"The same speakers serve every model. Optimizer: {speaker['optimizer']}; rate: "
        f"{speaker['learning_rate']:g}; epochs: {speaker['epochs']}."
    )
    choices = (
        "The optimizers, rates and dropout are the paper's. It leaves open the weight averaging, "
        "the starting weights and the epochs, which were chosen on dev."
    )
    return [tables.training(), Prose(choices), Prose(shared)]


def _swatches(findings: Mapping[str, Any], kind: str) -> Swatches:
    rounds, split = findings["rounds"][kind], findings["split"]

    def shown(round_: Mapping[str, Any]) -> Round:
        marks: dict[str, list[Cell]] = {
            agent.upper(): [Number(p) for p in round_[agent]] for agent in ("l0", "l2")
        }
        if round_["choice"] is not None:
            places = range(len(round_["colors"]))
            marks["Person"] = ["picked" if i == round_["choice"] else None for i in places]
        return Round(
            round_["colors"], {"Utterance": round_["utterance"]}, marks, round_.get("pictures", ())
        )

    caption = (
        f"{_KINDS_OF_ROUND[kind]} in {rounds['count']:,} of the {split} rounds, for Base's first "
        "dyad. These are drawn at random. The target comes first; the numbers are probabilities."
    )
    return Swatches(f"rounds_{kind}", caption, [shown(each) for each in rounds["shown"]])
