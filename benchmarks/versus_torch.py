"""Times ten dyads in rsajax and in PyTorch on the same cores, and prints the ratios.

    python benchmarks/versus_torch.py [--device=cuda] [--output=DIR]

The baseline runs at its best: one single-threaded process a core, or several processes sharing
a GPU. Each side's timings are kept in the output folder; delete one to measure it again.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rsajax.storage.folders import data_dir

HERE = Path(__file__).parent
Timings = dict[str, float]


def time_torch(args: argparse.Namespace) -> Timings:
    def run_dyad(seed: int) -> dict:
        command = [
            *(sys.executable, HERE / "torch_baseline.py", args.corpus),
            *(f"--seed={seed}", f"--device={args.device}"),
            f"--listener-epochs={args.listener_epochs}",
            f"--speaker-epochs={args.speaker_epochs}",
        ]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=one_thread))

    start = time.perf_counter()
    with ThreadPoolExecutor(args.processes) as pool:
        dyads = list(pool.map(run_dyad, range(args.seeds)))
    splits = [dyad[split] for dyad in dyads for split in ("dev", "test")]
    together = args.processes if args.device == "cuda" else 1
    return {
        "whole process": time.perf_counter() - start,
        "listener epoch": statistics.mean(dyad["listener_epoch_s"] for dyad in dyads) / together,
        "speaker epoch": statistics.mean(dyad["speaker_epoch_s"] for dyad in dyads) / together,
        "beam search": statistics.mean(split["beam_search_s"] for split in splits) / together,
        "L2": statistics.mean(split["l2_s"] for split in splits) / together,
        "test L0 %": statistics.mean(dyad["test"]["l0_accuracy"] for dyad in dyads),
        "test L2 %": statistics.mean(dyad["test"]["l2_accuracy"] for dyad in dyads),
    }


def time_rsajax(args: argparse.Namespace) -> Timings:
    """Starts from an empty cache, so that compilation counts."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            *(sys.executable, HERE.parent / "launch" / "train.py", "--model=base_clamped"),
            *(f"--seeds={args.seeds}", f"--workdir={scratch}/run", "--timings"),
            f"--listener_epochs={args.listener_epochs}",
            f"--speaker_epochs={args.speaker_epochs}",
        ]
        environment = os.environ | {
            "RSAJAX_DATA_DIR": str(args.corpus.parent),
            "RSAJAX_CACHE_DIR": f"{scratch}/cache",
            "JAX_PLATFORMS": args.device,
        }
        start = time.perf_counter()
        log = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if log.returncode:
            sys.exit(log.stderr)
        (args.output / "rsajax.log").write_text(log.stderr)
        print(
            f"rsajax's peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss:,} kB"
        )
        test = json.loads(Path(scratch, "run", "results.json").read_text())["test"]

    def typical(name: str) -> float:
        return statistics.median(map(float, re.findall(f"timing: {name}: (.*)", log.stderr)))

    # On a GPU all the seeds share an epoch. On a CPU each has a core, as in the baseline.
    together = args.seeds if args.device == "cuda" else 1
    return {
        "whole process": seconds,
        "listener epoch": typical("Listeners epoch") / together,
        "speaker epoch": typical("Speakers epoch") / together,
        "beam search": typical("beam search"),
        "L2": typical("L2"),
        "test L0 %": 100 * statistics.mean(test["l0"]["accuracy"]),
        "test L2 %": 100 * statistics.mean(test["l2"]["accuracy"]),
    }


def measured(path: Path, measure: Callable[[], Timings]) -> Timings:
    if not path.exists():
        path.write_text(json.dumps(measure(), indent=1))
    return json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=data_dir() / "filteredCorpus.csv")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--listener_epochs", type=int, default=40)
    parser.add_argument("--speaker_epochs", type=int, default=10)
    parser.add_argument("--processes", type=int, default=os.process_cpu_count())
    parser.add_argument("--output", type=Path, default=Path("runs/versus_torch"))
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    if not args.corpus.exists():
        sys.exit(f"There is no {args.corpus}; run launch/train.py once to download it.")
    ours = measured(args.output / "rsajax.json", lambda: time_rsajax(args))
    theirs = measured(args.output / "torch.json", lambda: time_torch(args))
    print("| Seconds | PyTorch | rsajax | Ratio |\n|---|---|---|---|")
    for name in ours:
        ratio = "" if name.endswith("%") else f"{theirs[name] / ours[name]:.1f}x"
        print(f"| {name} | {theirs[name]:.4g} | {ours[name]:.4g} | {ratio} |")


if __name__ == "__main__":
    main()
