"""JSON and arrays in files, local or in a bucket. A file appears whole or not at all."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from etils import epath

from rsajax.data import archive, atomic
from rsajax.errors import UserError

_REBUILD = "delete it and run the training command again, which rebuilds that part alone"

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> epath.Path:
    text = os.fspath(path)
    return epath.Path(text if "://" in text else os.path.abspath(os.path.expanduser(text)))


def write_bytes(path: epath.Path, content: bytes) -> None:
    try:
        with atomic.replacing(path) as draft:  # type: ignore[arg-type]
            draft.write_bytes(content)
    except OSError as error:
        raise UserError(
            f"Cannot write {path} ({error.strerror}); mend that and run the same command to resume."
        ) from error


def write_json(path: epath.Path, content: Any) -> None:
    write_bytes(path, json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n")


def read_json(path: epath.Path, *, remedy: str = _REBUILD) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is missing or damaged; {remedy}.") from error


def write_arrays(path: epath.Path, arrays: Mapping[str, Any]) -> None:
    write_bytes(path, archive.pack(arrays))


def read_arrays(path: epath.Path) -> dict[str, np.ndarray]:
    try:
        return archive.unpack(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is missing or damaged; {_REBUILD}.") from error
