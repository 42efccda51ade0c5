"""Keeping a second job out of a workdir."""

import contextlib
import errno
import warnings
from collections.abc import Iterator
from pathlib import Path

import filelock
from etils import epath

from rsajax.errors import UserError
from rsajax.storage import files

# How NFS without its lock service, and some FUSE mounts, refuse flock. filelock sees to ENOSYS.
_NO_FLOCK = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
_PATIENCE_SECONDS = 0.2  # one try to clear away a dead process's marker, and another to lock


@contextlib.contextmanager
def locked(folder: epath.Path, process: int) -> Iterator[None]:
    """Holds the folder for this process of a job. A bucket cannot be held.

    The lock dies with its process. Without flock it is a file that names the process, and only
    the same host can tell that it has died.
    """
    with contextlib.nullcontext() if files.in_bucket(folder) else _acquire(Path(folder), process):
        yield


def _acquire(folder: Path, process: int) -> filelock.AcquireReturnProxy:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with warnings.catch_warnings(action="ignore"):  # that it does without flock
                return filelock.FileLock(folder / f".lock{process}").acquire(_PATIENCE_SECONDS)
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
        return filelock.SoftFileLock(folder / f".holder{process}").acquire(_PATIENCE_SECONDS)
    except filelock.Timeout as held:
        raise UserError(
            f"Another process is working in {folder}; wait, or use another --workdir. "
            f"If that process was killed, delete {held.lock_file}"
        ) from None
    except OSError as error:
        raise UserError(
            f"Cannot work in {folder} ({error.strerror}); mend that, or use another --workdir."
        ) from error
