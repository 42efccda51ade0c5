"""Trees of NumPy arrays on disk, through Orbax. They belong to no device, so any can open them."""

import asyncio
import itertools
import zlib
from typing import Any

import jax
import numpy as np
from etils import epath
from orbax.checkpoint import v1 as ocp

from rsajax.errors import UserError

_A_WEEK = 7 * 24 * 3600
_meetings = itertools.count()


class DamagedCheckpoint(UserError):
    pass


def save(path: epath.Path, tree: Any) -> None:
    """Writes beside `path` and then renames, so that whatever is at `path` is whole."""
    tree = jax.tree.map(np.asarray, tree)
    try:
        with _this_process_alone():
            ocp.save(path, {"tree": tree, "checksum": _checksum(tree)})
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
        cause = "the disk is full" if "No space left" in str(error) else str(error).splitlines()[0]
        raise UserError(
            f"Cannot save {path} ({cause}); make room and run the same command to resume."
        ) from error


def load(path: epath.Path) -> Any:
    try:
        with _this_process_alone():
            stored = ocp.load(path)
        if stored["checksum"] != _checksum(stored["tree"]):
            raise ValueError("The checksum does not match.")
    except Exception as error:  # Orbax's errors for missing and garbled files share no other base
        raise DamagedCheckpoint(
            f"{path} is missing or damaged; delete it and run the training command again, "
            "which rebuilds that part alone."
        ) from error
    return stored["tree"]


def await_other_processes() -> None:
    """Returns once every process of the job has come here, and so has saved its share."""
    if jax.process_count() == 1:
        return
    meeting = ocp.multihost.sync_global_processes(
        "rsajax", operation_id=str(next(_meetings)), timeout=_A_WEEK
    )
    try:
        asyncio.run(meeting)
    except (RuntimeError, TimeoutError) as error:
        raise UserError(
            "Another process of this job has stopped; start them all again to resume."
        ) from error


def _checksum(tree: Any) -> int:
    checksum = 0
    for array in jax.tree.leaves(tree):
        checksum = zlib.crc32(np.asarray(array).tobytes(), checksum)
    return checksum


def _this_process_alone() -> ocp.Context:
    context, process = ocp.Context(), jax.process_index()
    context.multiprocessing.primary_host = process
    context.multiprocessing.active_processes = {process}
    context.multiprocessing.barrier_sync_key_prefix = f"process{process}"
    return context
