"""Files, local or in a bucket. One appears whole or not at all, and no path is read as a pattern.

Use these functions rather than a path's own methods, which in a bucket expand brackets, remember
listings that another process has outdated, and take a refusal for a missing folder.
"""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
from etils import epath
from numpy.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.storage import archive, atomic

REBUILD = "delete it and run the training command again, which rebuilds that part alone"
_SCHEMES = ("gs", "s3", "az", "hf")
_SCHEME = re.compile(r"(\w+)://")
_MISSING = (FileNotFoundError, NotADirectoryError)

type PathLike = str | os.PathLike[str]


class StorageError(UserError):
    """The disk or the bucket refused, which says nothing against the file."""


def absolute(path: PathLike) -> epath.Path:
    text = os.fspath(path)
    if scheme := _scheme(text):
        if scheme not in _SCHEMES:
            raise UserError(f"Cannot use {text}; give a local path, or a bucket's as gs://NAME/...")
        return epath.Path(text)
    text = os.path.abspath(os.path.expanduser(text))
    # epath takes /gs/x for gs://x, and some clusters keep their disks at /gs.
    return epath.Path(f"/{text}" if text.removeprefix("/").split("/")[0] in _SCHEMES else text)


def in_bucket(path: PathLike) -> bool:
    return bool(_scheme(path))


def is_file(path: epath.Path) -> bool:
    with _explained("read", path), contextlib.suppress(*_MISSING):
        return _info(path)["type"] == "file"
    return False


def exists(path: epath.Path) -> bool:
    with _explained("read", path), contextlib.suppress(*_MISSING):
        return bool(_info(path))
    return False


def entries(folder: epath.Path) -> list[epath.Path]:
    """What is directly in a folder, sorted by name; nothing, if there is no such folder."""
    names: list[str] = []
    with _explained("list", folder), contextlib.suppress(*_MISSING):
        if in_bucket(folder):
            # The listing has the folder's own marker too, or the file itself if it is one.
            own = _SCHEME.sub("", os.fspath(folder), count=1)
            keys = _bucket(folder).ls(os.fspath(folder), detail=False)
            names = [key.removeprefix(own).strip("/") for key in keys]
        else:
            names = os.listdir(folder)
    return [folder / name for name in sorted(set(names)) if name]


def remove(path: epath.Path) -> None:
    """Deletes a file or a whole folder, if it is there."""
    with _explained("delete", path), contextlib.suppress(*_MISSING):
        if in_bucket(path):
            for key in _bucket(path).find(os.fspath(path)):
                with contextlib.suppress(FileNotFoundError):
                    _bucket(path).rm_file(key)
        elif os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.remove(path)


def read_bytes(path: epath.Path) -> bytes:
    """Raises FileNotFoundError if there is no such file."""
    with _explained("read", path), contextlib.suppress(*_MISSING, IsADirectoryError):
        if in_bucket(path):
            return _bucket(path).cat_file(os.fspath(path))
        return Path(path).read_bytes()
    raise FileNotFoundError(path)


def write_bytes(path: epath.Path, content: bytes) -> None:
    with _explained("write", path):
        if in_bucket(path):
            _bucket(path).pipe_file(os.fspath(path), content)  # an object is never seen in part
        else:
            with atomic.replacing(Path(path)) as draft:
                draft.write_bytes(content)


def write_json(path: epath.Path, content: object) -> None:
    write_bytes(path, to_json(content))


def to_json(content: object) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"


def read_json(path: epath.Path, *, remedy: str = REBUILD) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (FileNotFoundError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is missing or damaged; {remedy}.") from error


def write_arrays(path: epath.Path, arrays: Mapping[str, ArrayLike]) -> None:
    write_bytes(path, archive.pack(arrays))


def read_arrays(path: epath.Path) -> dict[str, np.ndarray]:
    try:
        return archive.unpack(read_bytes(path))
    except (FileNotFoundError, archive.DamagedArchive) as error:
        raise UserError(f"{path} is missing or damaged; {REBUILD}.") from error


def _scheme(path: PathLike) -> str:
    match = _SCHEME.match(os.fspath(path))
    return match[1] if match else ""


def _bucket(path: epath.Path) -> fsspec.AbstractFileSystem:
    try:
        return fsspec.filesystem(_scheme(path), use_listings_cache=False)
    except ImportError as error:
        raise StorageError(f"Cannot reach {path}: {str(error).rstrip('.')}.") from error


def _info(path: epath.Path) -> dict[str, Any]:
    if in_bucket(path):
        return _bucket(path).info(os.fspath(path))
    return fsspec.filesystem("file").info(os.path.realpath(path))


@contextlib.contextmanager
def _explained(verb: str, path: epath.Path) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    # The errors of a bucket's client have no narrower class in common.
    except Exception if in_bucket(path) else OSError as error:  # noqa: B030
        if in_bucket(path) and isinstance(error, FileNotFoundError):
            cause = "there is no such bucket"
        else:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or repr(error)
        raise StorageError(
            f"Cannot {verb} {path} ({cause}); mend that and run the same command again."
        ) from error
