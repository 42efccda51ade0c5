"""A referent that the table lacks, given by its attributes."""

import dataclasses
import json
import os
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rsajax.errors import UserError
from rsajax.referents import columns
from rsajax.referents.columns import Column, Holds
from rsajax.referents.names import plain
from rsajax.referents.pictures import Picture, locate
from rsajax.referents.sheet import MAX_PARTS, Sheet, Thing


def parts(cell: Any, like: Mapping[str, Column]) -> list[Mapping[str, Any]] | None:
    """Each part's attributes, from a dict, a list of them, JSON or a bare vector; else None."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        try:
            cell = json.loads(cell)
        except ValueError, RecursionError:
            return None
    if hasattr(cell, "to_dict"):  # a DataFrame of parts, or a Series
        cell = cell.to_dict("records") if cell.ndim == 2 else cell.to_dict()
    if isinstance(cell, Mapping):
        return [cell]
    if not (isinstance(cell, list | tuple) or np.ndim(cell)):
        return None
    if all(isinstance(part, Mapping) for part in cell):
        return list(cell)
    is_bare = [column.holds for column in like.values()] == [Holds.VECTORS]
    return [dict.fromkeys(like, cell)] if is_bare else None


def thing(parts: Sequence[Mapping[str, Any]], like: Mapping[str, Column]) -> Thing:
    """Its label is its attributes as JSON. One that is not given is a gap."""
    rows = [{plain(k): v for k, v in part.items() if plain(k) != "id"} for part in parts]
    names = dict.fromkeys(name for row in rows for name in row)
    if not names or len(rows) > MAX_PARTS:
        raise UserError(f"A referent needs an attribute, and has at most {MAX_PARTS} parts.")
    given = {name: _column(name, [row.get(name) for row in rows], like) for name in names}
    given = columns.with_vectors(given)
    if stray := [name for name in given if name not in like]:
        raise _unknown(stray[0], like)
    whole = {n: given.get(n, c.blank(len(rows))).like(c, n) for n, c in like.items()}
    label = json.dumps(rows[0] if len(rows) == 1 else rows, default=_as_json, ensure_ascii=False)
    sheet = Sheet.of_rows([label], np.zeros(len(rows), int), whole)
    return Thing(dataclasses.replace(sheet, is_listed=False), 0)


def _column(name: str, cells: list[Any], like: Mapping[str, Column]) -> Column:
    if name not in like and columns.stem(name) not in like:
        raise _unknown(name, like)
    holds = like[name].holds if name in like else Holds.NUMBERS
    try:
        if holds in columns.READERS:
            return columns.from_cells(holds, cells)
        column = like[name].blank(len(cells))
        for row, cell in enumerate(cells):
            if not columns.is_gap(cell):
                is_path = holds == Holds.PICTURES
                column.values[row] = (
                    _picture(cell) if is_path else columns.vector(cell, column.values.shape[1])
                )
        return column
    except UserError as error:
        raise UserError(f"For the attribute {name}, {error}") from None


def _unknown(name: str, like: Mapping[str, Column]) -> UserError:
    return UserError(f"There is no attribute {name!r}; choose from {', '.join(like)[:200]}.")


def _picture(cell: object) -> Picture:
    if not isinstance(cell, str | os.PathLike):
        raise UserError(f"{reprlib.repr(cell)} is no path; give that of a PNG, JPEG or SVG file.")
    return Picture.open(locate(os.fspath(cell), None))


def _as_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
