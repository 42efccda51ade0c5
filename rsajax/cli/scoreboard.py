"""The table of accuracies that closes a command."""

import math
import statistics
from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from rsajax import papers
from rsajax.analysis import speech, summary
from rsajax.config import Config, strategy
from rsajax.errors import printable
from rsajax.papers import published
from rsajax.runs.run import Run
from rsajax.storage import files

_NAMES = {"l0": "L0", "l1": "L1", "l2": "L2", "blend": "Blend", "game": "Game", "joint": "Joint"}
_SPEAKERS = {
    "s0": "S0, sampled",
    "s1": "S1, sampled",
    "clearest": "S1, clearest",
    "people": "People",
}
_MOST_ROWS = 60


def console() -> Console:
    """Prints users' text as it stands, and wraps no table in a log."""
    plain = Console(markup=False, highlight=False, emoji=False)
    if not plain.is_terminal:
        plain.width = 200
    return plain


def show_run(run: Run) -> None:
    config, results, split = run.config, run.results, run.config.splits[-1]
    standard_corpus = papers.is_standard(run.workdir.manifest)
    title = f"{config.model} on the {split} split"
    if results["simulated"]:
        title += " of SIMULATED games, which say nothing about people"
    others = _published_rows(config) if standard_corpus and split == "test" else {}
    if people := results["people"][split]:
        others["Simulated listeners" if results["simulated"] else "People"] = {
            name: f"{100 * share:.2f}"
            for name, share in {"": people["accuracy"], **people["by_condition"]}.items()
        }
    show(title, results[split], others)
    if run.default_agent != (final := summary.final(config)):
        print(f"Dev does not show {_NAMES[final]} to be as accurate as L0, so `listen` uses L0.")
    if "speakers" in results:
        _show_speakers(results["speakers"][split], is_simulated=results["simulated"])
    if files.is_file(figure := run.folder / "repetitions.png"):
        print(f"Listening and speaking by repetition, beside people's: {figure}")


def show(title: str, agents: Mapping[str, Any], others: Mapping[str, Mapping[str, str]]) -> None:
    """Prints the agents' figures over rows of `others`, whose cells go by condition ("" is all)."""
    final = "blend" if "blend" in agents else "l2"
    every = list(agents[final]["by_condition"])
    conditions = every if len(every) <= summary.MOST_CONDITIONS else []
    table = Table(
        "", "all", *map(printable, conditions), "perplexity", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for agent, figures in agents.items():
        cells = [figures["accuracy"], *(figures["by_condition"][name] for name in conditions)]
        perplexity, _ = summary.mean_and_error(figures["perplexity"])
        table.add_row(_NAMES[agent], *map(_percent, cells), f"{perplexity:.3f}")
    for name, row in others.items():
        table.add_row(name, *(row.get(condition, "") for condition in ("", *conditions)))
    dyads = len(agents[final]["accuracy"])
    spread = f", mean ± standard error of {dyads} dyads" if dyads > 1 else ""
    out = console()
    out.print(f"\n{title}. Accuracy in percent{spread}.", table)
    if every != conditions:
        _show_conditions(out, every, agents, others)
    if interval := agents[final]["interval_by_games"]:
        low, high = interval
        out.print(f"{_NAMES[final]}'s 95% interval, resampling games: {low:.2%} to {high:.2%}.")
    if "game" in agents:
        out.print("Game is L0 with a memory of each game's earlier rounds.")
    out.print("Joint is the model's own speaker, heard by its L0.")


def _show_conditions(
    out: Console,
    conditions: list[str],
    agents: Mapping[str, Any],
    others: Mapping[str, Mapping[str, str]],
) -> None:
    """Too many for columns, so each has a row."""
    others = {name: row for name, row in others.items() if row.keys() - {""}}
    names = (_NAMES[agent] for agent in agents)
    table = Table("condition", *names, *others, box=box.SIMPLE_HEAD, pad_edge=False)
    for name in conditions[:_MOST_ROWS]:
        cells = (_percent(figures["by_condition"][name]) for figures in agents.values())
        table.add_row(printable(name), *cells, *(row.get(name, "") for row in others.values()))
    out.print(table)
    if (more := len(conditions) - _MOST_ROWS) > 0:
        out.print(f"{more:,} more conditions are not shown; the JSON of the results has them all.")


def _show_speakers(spoken: Mapping[str, Any], *, is_simulated: bool) -> None:
    every = list(spoken["people"]["by_condition"])
    conditions = every if len(every) <= summary.MOST_CONDITIONS else []
    heads = "", "understood", "words", *map(printable, conditions), "variety"
    table = Table(*heads, box=box.SIMPLE_HEAD, pad_edge=False)
    for speaker in speech.SPEAKERS:
        figures = spoken[speaker]
        lengths = figures["words"], *(figures["by_condition"][x]["words"] for x in conditions)
        table.add_row(
            "Simulated" if is_simulated and speaker == "people" else _SPEAKERS[speaker],
            _percent(figures["understood"]) if "understood" in figures else "",
            *(f"{statistics.fmean(each):.2f}" for each in (*lengths, figures["variety"])),
        )
    judge = "another dyad's L0"
    if len(spoken["perplexity"]) == 1:
        judge = "L0; only a second dyad could judge S1 fairly"
    out = console()
    out.print(f"\nSpeakers in {spoken['rounds']:,} rounds, as understood by {judge}.", table)
    out.print("Variety is the share of utterances that are distinct.")
    out.print(f"S0's perplexity is {statistics.fmean(spoken['perplexity']):.2f} a token.")


def _published_rows(config: Config) -> dict[str, dict[str, str]]:
    key = config.model, strategy(config)
    label = "Paper's"
    if key not in published.ACCURACY:
        key, label = published.BEST, "Paper's best"
    rows = {
        f"{label} {_NAMES[agent]}": {"": f"{mean:.2f} ± {error:.2f}"}
        for agent, (mean, error) in published.ACCURACY[key].items()
    }
    for condition, mean in published.L2_BY_CONDITION.get(key, {}).items():
        rows[f"{label} L2"][condition] = f"{mean:.2f}"
    return rows


def _percent(fractions: Iterable[float]) -> str:
    mean, error = summary.mean_and_error(fractions)
    return f"{100 * mean:.2f}" + ("" if math.isnan(error) else f" ± {100 * error:.2f}")
