"""A workdir: the folder that holds one experiment, whole. docs/scale.md gives its layout."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import json
import os
import platform
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from etils import epath

from rsajax.data import archive, atomic
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError

FORMAT = 1
MANIFEST = "experiment.json"
_LIBRARIES = ("rsajax", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy")
_REBUILD = "delete it and run the training command again, which rebuilds that part alone"

PathLike = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True)
class Workdir:
    path: epath.Path

    @classmethod
    def at(cls, path: PathLike) -> Self:
        """The workdir at a local path or in a bucket, which need not exist yet."""
        text = os.fspath(path)
        return cls(epath.Path(text if "://" in text else os.path.abspath(os.path.expanduser(text))))

    @functools.cached_property
    def manifest(self) -> dict[str, Any]:
        if not self.path.is_dir() or not (self.path / MANIFEST).exists():
            raise UserError(f"{self.path} holds no run; name the workdir of a training command.")
        remedy = "restore it from a copy, or train again in another workdir"
        manifest = read_json(self.path / MANIFEST, remedy=remedy)
        if not isinstance(manifest, dict) or "format" not in manifest:
            raise UserError(f"{self.path} is not a workdir of rsajax; choose another folder.")
        if manifest["format"] > FORMAT:
            raise UserError(f"{self.path} was written by a later rsajax; upgrade to open it.")
        return manifest

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(read_json(self.path / "vocabulary.json"))

    def model_folder(self, model: str | None) -> epath.Path:
        """Where a model's config and results are: at the top, unless the workdir has several."""
        return self.path / "models" / model if model else self.path

    def check_fit(self, experiment: Mapping[str, Any]) -> None:
        """Refuses a folder that holds anything but this experiment."""
        if not self.path.exists():
            return
        if not self.path.is_dir():
            raise UserError(f"{self.path} is a file; give --workdir a folder.")
        if not (self.path / MANIFEST).exists():
            if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
                raise UserError(f"{self.path} holds other files; choose an empty --workdir.")
        elif differences := _differences(self.manifest["experiment"], experiment):
            raise UserError(
                f"{self.path} holds another experiment ({'; '.join(differences[:3])}); "
                "choose another --workdir, or repeat that experiment's flags to resume it."
            )

    def record(self, experiment: Mapping[str, Any], **details: Any) -> None:
        """Marks the folder as this experiment's, if it is not yet."""
        if not (self.path / MANIFEST).exists():
            manifest = {"format": FORMAT, "experiment": experiment, "versions": _versions()}
            write_json(self.path / MANIFEST, manifest | details)

    @contextlib.contextmanager
    def locked(self, process: int) -> Iterator[None]:
        """Keeps out a second job. The lock dies with its process; a bucket cannot have one."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            try:
                if "://" not in os.fspath(self.path):
                    stack.enter_context(filelock.FileLock(self.path / f".lock{process}", timeout=0))
            except filelock.Timeout:
                raise UserError(
                    f"Another process is working in {self.path}; wait, or use another --workdir."
                ) from None
            yield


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


def _differences(there: Any, here: Any, name: str = "") -> list[str]:
    if isinstance(there, list) and isinstance(here, list) and len(there) == len(here):
        return [d for pair in zip(there, here, strict=True) for d in _differences(*pair, name)]
    if isinstance(there, Mapping) and isinstance(here, Mapping):
        keys = dict.fromkeys([*there, *here])
        pairs = ((there.get(key, "the default"), here.get(key, "the default"), key) for key in keys)
        return [difference for pair in pairs for difference in _differences(*pair)]
    return [] if there == here else [f"{name}: {there!s:.20} there, {here!s:.20} here"]


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions
