"""Files that users name for results. One replaces only an earlier output of its own kind."""

import csv
import io
import json
import os
from collections.abc import Iterable
from typing import Literal

from etils import epath

from rsajax.errors import UserError
from rsajax.storage import files
from rsajax.storage.files import PathLike

type Kind = Literal["figures", "predictions"]

# A run takes these for its own work, even if it has not written them yet.
_NAMES_IN_A_WORKDIR = {
    *("config.json", "curves.json", "findings.json", "results.json", "sittings.json"),
    *("vocabulary.json", "sweep.csv"),
}
_ROUND_COLUMNS = {"game", "condition", "utterance", "choice"}


def check(path: PathLike, kind: Kind, *, in_use: Iterable[PathLike | None] = ()) -> None:
    """Refuses a destination where writing would lose or spoil anything.

    Args:
        in_use: What else the command reads or writes, which is refused whatever it holds.
    """
    target = _resolved(path)
    if target in (_resolved(other) for other in in_use if other) or _is_part_of_a_run(target):
        raise UserError(f"{path} is in use, by this command or by a run; name another file.")
    if not files.exists(target):
        return
    if not files.is_file(target):
        raise UserError(f"{path} is a folder or a device; name a file for the {kind}.")
    is_same_kind = _are_figures if kind == "figures" else _are_predictions
    if not is_same_kind(files.read_bytes(target)):
        raise UserError(
            f"{path} exists, and is not just the {kind} of an earlier `rsajax evaluate`; "
            "name another file, or delete that one."
        )


def write(path: PathLike, content: bytes) -> None:
    """Writes to a destination that passed `check`, whole or not at all."""
    files.write_bytes(_resolved(path), content)


def _resolved(path: PathLike) -> epath.Path:
    if files.in_bucket(path):
        return files.absolute(path)
    return files.absolute(os.path.realpath(os.path.expanduser(path)))


def _is_part_of_a_run(path: epath.Path) -> bool:
    if path.name not in _NAMES_IN_A_WORKDIR and path.suffix != ".npz":
        return False
    # Above a bucket, epath has the parents /gs and /.
    folders = list(path.parents)[:-2] if files.in_bucket(path) else path.parents
    return any(files.is_file(folder / "experiment.json") for folder in folders)


def _are_figures(content: bytes) -> bool:
    """Whether it has agents' figures and no more. A results.json has splits above the agents."""
    try:
        agents = list(json.loads(content).values())
        return bool(agents) and all(
            isinstance(agent[figure], list)
            for agent in agents
            for figure in ("accuracy", "perplexity", "calibration_error")
        )
    except AttributeError, KeyError, TypeError, ValueError:
        return False


def _are_predictions(content: bytes) -> bool:
    """Whether it has the columns of `evaluation.by_round` alone, and a pick in every row."""
    try:
        header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    except csv.Error, ValueError:
        return False
    picks = {name: place for place, name in enumerate(header) if name.endswith("_pick")}
    agents = [name.removesuffix("_pick") for name in picks]
    referents = {"target"} | {f"distractor{n}" for n in range(1, len(header))} & {*header}
    beliefs = {f"{agent}_{referent}" for agent in agents for referent in referents}
    return (
        bool(picks)
        and sorted(header) == sorted({*_ROUND_COLUMNS, *referents, *picks, *beliefs})
        and all(len(row) == len(header) and all(row[at] for at in picks.values()) for row in rows)
    )
