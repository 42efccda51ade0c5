"""Peak memory of whole commands on awkward corpora.

    python benchmarks/memory.py [--train=PATH/launch/train.py] [CASE ...]

Each case trains one dyad for an epoch on random colors, and scores dev with L2. `--train` may name
the launcher of another checkout, which then must be the one that Python imports.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

CASES = {  # rounds of train, rounds of dev, words, the largest round, and the longest utterance
    "plain": (2000, 15659, 50, 3, 0),
    "one_round_of_64": (2000, 15659, 50, 64, 0),
    "20000_words": (10000, 300, 20000, 3, 0),
    "60000_words": (30000, 300, 60000, 3, 0),
    "small": (4000, 300, 50, 3, 0),
    "500_words": (4000, 300, 50, 3, 500),
}


def corpus(train: int, dev: int, words: int, largest: int, longest: int) -> pd.DataFrame:
    random, count = np.random.default_rng(0), train + dev + 50
    names = ["target", *(f"distractor{n}" for n in range(1, largest))]
    table = pd.DataFrame(random.integers(2**24, size=(count, largest)), columns=names)
    table = table.map("#{:06x}".format)
    table.iloc[np.arange(count) != train, 3:] = ""
    # Every word comes at least twice in train, so that the vocabulary keeps it.
    said = np.resize(np.tile(random.permutation(words), 2), (count, 4)).astype(str)
    table["utterance"] = ["w" + " w".join(row[: 4 if words > 50 else 2]) for row in said]
    if longest:
        table.loc[0, "utterance"] = " ".join(["w1"] * longest)
    return table.assign(split=np.repeat(["train", "dev", "test"], [train, dev, 50]))


def measure(launcher: str, case: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        corpus(*CASES[case]).to_csv(Path(folder) / "games.csv", index=False)
        epochs = 2 if CASES[case][0] == 4000 else 1  # the second's time is given
        flags = f"--seeds=1 --notest --listener_epochs={epochs} --speaker_epochs={epochs} --timings"
        command = [sys.executable, launcher, "--data=games.csv", *flags.split()]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, cwd=folder, **pipes)
        log = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log)
    seconds = " | ".join(re.findall(r"timing: \w+ epoch: (.*)", log)) if epochs > 1 else ""
    return f"| {case} | {usage.ru_maxrss / 1e6:.2f} GB | {seconds}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--train", default=str(Path(__file__).parents[1] / "launch" / "train.py"))
    args = parser.parse_args()
    for case in args.cases:
        print(measure(args.train, case), flush=True)


if __name__ == "__main__":
    main()
