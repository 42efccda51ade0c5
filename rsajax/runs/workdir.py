"""A workdir: the folder that holds one experiment, whole. docs/scale.md gives its layout."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import os
import platform
from collections.abc import Iterator, Mapping
from typing import Any, Self

from etils import epath

from rsajax.data.files import PathLike, absolute, read_json, write_json
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError

FORMAT = 1
MANIFEST = "experiment.json"
_LIBRARIES = ("rsajax", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy")


@dataclasses.dataclass(frozen=True)
class Workdir:
    path: epath.Path

    @classmethod
    def at(cls, path: PathLike) -> Self:
        """The workdir at a local path or in a bucket, which need not exist yet."""
        return cls(absolute(path))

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
                "choose another --workdir, or give that experiment's settings to resume it."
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
