"""How time and memory grow with the seeds, the rounds and the longest utterance.

    python benchmarks/growth.py

Each case trains Base Clamped for two epochs on simulated games, and scores dev. The time is the
whole command's, once an earlier run has filled the compilation cache. Since start-up is much of
that, the last epoch of the listener and of the speaker are given too.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from rsajax.data import corpora
from rsajax.referents import css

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
            frame.loc[0, "utterance"] = " ".join(" ".join(rounds.utterances).split()[:longest])
        frames += [frame] * copies
    pd.concat(frames).to_csv(path, index=False)


def measure(scratch: Path, seeds: int) -> str:
    """One run's cells of the table."""
    flags = f"--seeds={seeds} --notest --listener_epochs=2 --speaker_epochs=2 --data=games.csv"
    command = [sys.executable, TRAIN, *flags.split(), "--timings"]
    command += [f"--workdir={tempfile.mkdtemp(dir=scratch)}"]
    environment = os.environ | {"RSAJAX_CACHE_DIR": str(scratch / "cache")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=scratch, env=environment, **pipes)
    log = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log)
    seconds = time.perf_counter() - start
    listener, speaker = (
        float(re.findall(f"timing: {name} epoch: (.*)", log)[-1])
        for name in ("Listeners", "Speakers")
    )
    return f"{seconds:.0f} | {listener:.2f} | {speaker:.2f} | {usage.ru_maxrss / 1e6:.1f}"


def main() -> None:
    print("| Case | Seconds | Listener's epoch | Speaker's epoch | Peak memory, GB |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, (copies, seeds, longest) in CASES.items():
            write_corpus(scratch / "games.csv", copies, longest)
            if seeds == 2:
                measure(scratch, seeds)
            print(f"| {name} | {measure(scratch, seeds)} |", flush=True)


if __name__ == "__main__":
    main()
