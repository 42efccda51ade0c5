"""Named arrays as the bytes of an .npz file, which has checksums and can hold no code."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

# What zipfile and NumPy raise, according to which byte is wrong.
_SYMPTOMS = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile)


class DamagedArchive(ValueError):
    pass


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as members:
            # Reading a member whole checks it, before NumPy believes its header.
            return {
                name.removesuffix(".npy"): np.load(
                    io.BytesIO(members.read(name)), allow_pickle=False
                )
                for name in members.namelist()
            }
    except _SYMPTOMS as error:
        raise DamagedArchive(error) from error
