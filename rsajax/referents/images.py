"""Pictures by their paths: a table of attributes with one column, which fills as it is read."""

import dataclasses
import os
import reprlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np

from rsajax.errors import UserError
from rsajax.referents import pictures
from rsajax.referents.attributes import Attributes
from rsajax.referents.columns import Column, Holds
from rsajax.referents.sheet import Sheet, Thing


@dataclasses.dataclass(frozen=True, eq=False)
class Images(Attributes):
    """A cell is a path. Where no file has it, it may be that of a picture that the run keeps."""

    folder: Path | None = None  # where relative paths start; else the working directory
    noun: ClassVar[str] = "picture"

    def parse(self, cell: Any) -> Thing:
        if isinstance(cell, Thing):
            return cell
        if not isinstance(cell, str | os.PathLike):
            raise UserError(f"{reprlib.repr(cell)} is no path; give a PNG, JPEG or SVG file's.")
        name = PurePosixPath(os.fspath(cell).replace("\\", "/")).as_posix()
        path, kept = pictures.locate(name, self.folder), self.sheet.things.get(name)
        if kept and not os.path.exists(path):
            return kept
        column = Column(Holds.PICTURES, np.array([pictures.Picture.open(path)], object))
        return Thing(Sheet([name], np.arange(2), {"image": column}), 0)

    def fitted(self, referents: Sequence[Thing]) -> Self:
        return dataclasses.replace(super().fitted(referents), folder=None)

    def within(self, folder: Path) -> Self:
        return dataclasses.replace(self, folder=folder)
