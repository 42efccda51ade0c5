"""Times what a user waits for, against a finished run, and prints a Markdown table.

    python benchmarks/interfaces.py WORKDIR [--training]

A command's time is that of its whole process. Python calls are timed after a first call, on new
colors and on utterances of 1 to 40 words, so any compiling for a new shape shows as the slowest.
"""

import argparse
import functools
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rsajax
from rsajax.cli.main import COMMANDS
from rsajax.colors import hsl_to_rgb
from rsajax.data.tokens import SPECIALS
from rsajax.referents import css

LAUNCH = Path(__file__).parents[1] / "launch"
CALLS, LONGEST, BATCH = 200, 40, 10_000


def seconds(call: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def report(name: str, times: list[float], *, target: float | None = None) -> None:
    def clock(value: float) -> str:
        return f"{value:.3g} s" if value >= 0.1 else f"{1000 * value:.3g} ms"

    over = sum(each >= target for each in times) if target else 0
    goal = f"{clock(target)}: {f'{over} over' if over else 'met'}" if target else ""
    cells = name, len(times), clock(statistics.median(times)), clock(max(times)), goal
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def time_commands(workdir: Path) -> None:
    def launch(status: int, command: str, *flags: str) -> None:
        arguments = [sys.executable, LAUNCH / f"{command}.py", *flags]
        answers = "1\nblue\n" * 5  # for a game
        done = subprocess.run(arguments, cwd=scratch, input=answers, capture_output=True, text=True)
        if done.returncode != status or "Traceback" in done.stderr:
            sys.exit(f"{command} {' '.join(flags)} went wrong:\n{done.stderr}")

    wrong_paths = [
        ("train", "--data=nothing.csv"),
        ("evaluate", "--workdir=nothing"),
        ("evaluate", f"--workdir={workdir}", "--data=nothing.csv"),
        ("reproduce", "--data=nothing.csv"),
        ("play", "--workdir=nothing"),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        report("`--help`", [seconds(launch, 0, each, "--help") for each in COMMANDS], target=1)
        report("A wrong flag", [seconds(launch, 1, each, "--no") for each in COMMANDS], target=3)
        report("A wrong path", [seconds(launch, 1, *each) for each in wrong_paths], target=3)
        colors = np.random.default_rng(0).integers(2**24, size=(1000, 3))
        rows = ["the darker blue one,#{:06x},#{:06x},#{:06x}".format(*row) for row in colors]
        header = "utterance,target,distractor1,distractor2"
        Path(scratch, "games.csv").write_text("\n".join([header, *rows]))
        for name, command, *flags in (
            ("`evaluate`, 1,000 rounds", "evaluate", "--data=games.csv"),
            ("`play`, ten rounds", "play"),
        ):
            times = [seconds(launch, 0, command, f"--workdir={workdir}", *flags) for _ in range(3)]
            report(name, times)


def time_calls(workdir: Path) -> None:
    run, random = rsajax.load(workdir), np.random.default_rng(0)
    words = [word for word in run.workdir.vocabulary.words[len(SPECIALS) :] if word.isalpha()]

    def rounds(lengths: np.ndarray) -> tuple[list[str], list[list[str]]]:
        rgb = hsl_to_rgb(random.uniform((0, 0, 0.5), (1, 1, 0.5), (len(lengths), 3, 3)))
        utterances = [" ".join(random.choice(words[:100], length)) for length in lengths]
        return utterances, [list(map(css.to_hex, context)) for context in rgb]

    literal, pragmatic = (functools.partial(run.listen, agent=agent) for agent in ("l0", "l2"))
    calls = [
        ("`run.listen` at L0", literal, 0.005),
        ("`run.listen` at L2", pragmatic, 0.05),
        ("`run.speak`", lambda _, colors: run.speak(colors), None),
    ]
    for name, call, target in calls:
        inputs = rounds(1 + np.arange(1 + CALLS) % LONGEST)
        first, *later = map(functools.partial(seconds, call), *inputs, strict=True)
        report(f"{name}, first call", [first])
        report(name, later, target=target)

    batch = rounds(random.geometric(0.3, BATCH))
    for name, call, _ in calls[:2]:
        report(f"{name}, {BATCH:,} rounds, first call", [seconds(call, *batch)])
        report(f"{name}, {BATCH:,} rounds", [seconds(call, *batch)])


def time_training() -> None:
    """Each way to train starts with an empty cache, and then trains again in a new folder."""
    call = "rsajax.train(data='demo', seeds=2)"
    ways = {
        "`rsajax train`": [LAUNCH / "train.py", "--data=demo", "--seeds=2"],
        "`rsajax.train`": ["-c", f"import rsajax; {call}"],
        "`rsajax.train`, after `set_up_jax`": ["-c", f"import rsajax; rsajax.set_up_jax(); {call}"],
    }
    for name, arguments in ways.items():
        with tempfile.TemporaryDirectory() as cache:
            report(f"{name}, first time", [seconds(run_python, arguments, cache)])
            report(f"{name}, again", [seconds(run_python, arguments, cache)])
    with tempfile.TemporaryDirectory() as cache:
        for notebook in sorted(LAUNCH.parent.glob("notebooks/*.ipynb")):
            program = (
                "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4))"
            )
            report(notebook.name, [seconds(run_python, ["-c", program, notebook], cache)])


def run_python(arguments: list, cache: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        options = {"cwd": scratch, "env": os.environ | {"RSAJAX_CACHE_DIR": cache}}
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workdir", type=Path, help="the folder of a finished run")
    parser.add_argument("--training", action="store_true", help="also the demo and the notebooks")
    args = parser.parse_args()
    workdir = args.workdir.resolve()
    logging.getLogger("rsajax").setLevel(logging.ERROR)
    print("| What | Calls | Median | Slowest | Target |\n|---|--:|--:|--:|---|")
    time_commands(workdir)
    time_calls(workdir)
    if args.training:
        time_training()


if __name__ == "__main__":
    main()
