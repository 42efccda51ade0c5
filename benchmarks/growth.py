"""How time and memory grow with the seeds, the rounds and the longest utterance.

    python benchmarks/growth.py

Each case trains Base Clamped for two epochs on simulated games, and scores dev. The time is the
whole command's, once an earlier run has filled the compilation cache.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from rsajax.data import corpora, css

TRAIN = Path(__file__).parents[1] / "launch" / "train.py"
CASES = {  # copies of the demo's rounds, seeds, and words in the longest utterance
    "The demo, two seeds": (1, 2, 0),
    "Ten times the seeds": (1, 20, 0),
    "Ten times the rounds": (10, 2, 0),
    "One utterance of 500 words": (1, 2, 500),
}


def write_corpus(path: Path, copies: int, longest: int) -> None:
    demo, frames = corpora.load("demo"), []
    for split in ("train", "dev", "test"):
        rounds = getattr(demo, split)
        colors = [[css.to_hex(rgb) for rgb in context] for context in rounds.colors.tolist()]
        frame = pd.DataFrame(colors, columns=["target", "distractor1", "distractor2"])
        frame = frame.assign(utterance=rounds.utterances, split=split)
        if longest:
            frame.loc[0, "utterance"] = " ".join(["blue"] * longest)
        frames += [frame] * copies
    pd.concat(frames).to_csv(path, index=False)


def measure(scratch: Path, seeds: int) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one run."""
    flags = f"--seeds={seeds} --notest --listener_epochs=2 --speaker_epochs=2 --data=games.csv"
    command = [sys.executable, TRAIN, *flags.split(), f"--workdir={tempfile.mkdtemp(dir=scratch)}"]
    environment = os.environ | {"RSAJAX_CACHE_DIR": str(scratch / "cache")}
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=scratch, env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def main() -> None:
    print("| Case | Seconds | Peak memory, GB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, (copies, seeds, longest) in CASES.items():
            write_corpus(scratch / "games.csv", copies, longest)
            if seeds == 2:
                measure(scratch, seeds)
            seconds, gigabytes = measure(scratch, seeds)
            print(f"| {name} | {seconds:.0f} | {gigabytes:.1f} |", flush=True)


if __name__ == "__main__":
    main()
