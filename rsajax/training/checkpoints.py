"""Nested dicts of arrays on disk. They belong to no device, so any can open them.

A checkpoint is a folder that holds arrays.npz. That file appears whole or not at all, so writing
it is the commit: one request to a bucket, with no state in between.
"""

import hashlib
import itertools
import logging
from typing import Any

import jax
import numpy as np
from etils import epath
from flax import traverse_util
lazy from orbax.checkpoint import multihost  # a second's work, which one process is spared

from rsajax.errors import UserError
from rsajax.storage import archive, files

_ARRAYS = "arrays.npz"
_A_WEEK = 7 * 24 * 3600
_meetings = itertools.count()


class DamagedCheckpoint(UserError):
    """The work must be done again. Storage that refuses raises `files.StorageError` instead."""


def save(path: epath.Path, tree: dict[str, Any]) -> None:
    """Replaces whatever checkpoint is at `path`. Threads may save at once."""
    files.write_arrays(path / _ARRAYS, traverse_util.flatten_dict(tree, sep="/"))


def exists(path: epath.Path) -> bool:
    """Whether a save was completed. One that was cut short may have left the folder alone."""
    return files.is_file(path / _ARRAYS)


def load(path: epath.Path) -> dict[str, Any]:
    return traverse_util.unflatten_dict(_arrays(path), sep="/")


def digest(path: epath.Path) -> str:
    """A hash of the arrays' names, types, shapes and values, and of nothing else."""
    hasher = hashlib.sha256()
    for name, array in sorted(_arrays(path).items()):
        hasher.update(repr((name, array.dtype.str, array.shape)).encode())
        hasher.update(array.tobytes())
    return hasher.hexdigest()


def await_other_processes() -> None:
    """Returns once every process of the job has come here, and so has saved its share."""
    if jax.process_count() == 1:
        return
    # Orbax logs through absl, which gives the root logger a handler for good if it has none.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        multihost.get_barrier_sync_fn()(key=f"rsajax_{next(_meetings)}", timeout_ms=1000 * _A_WEEK)
    except (RuntimeError, TimeoutError) as error:
        raise UserError(
            "Another process of this job has stopped; start them all again to resume."
        ) from error
    finally:
        logging.root.removeHandler(placeholder)


def _arrays(path: epath.Path) -> dict[str, np.ndarray]:
    try:
        return archive.unpack(files.read_bytes(path / _ARRAYS))
    except (FileNotFoundError, archive.DamagedArchive) as error:
        raise DamagedCheckpoint(f"{path} is missing or damaged; {files.REBUILD}.") from error
