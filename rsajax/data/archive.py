"""Named arrays as the bytes of an .npz file, which has checksums and can hold no code."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    """Raises ValueError if the bytes are damaged."""
    try:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
    except (EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile) as error:
        raise ValueError(error) from error
