"""A table of text cells from a file or a DataFrame, which knows the row of every mistake."""

import csv
import dataclasses
import io
import itertools
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from rsajax.errors import UserError

MAX_BYTES = 250_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 50_000_000
HEADER_WITHIN = 100  # lines

_SEPARATORS = ",;\t|"
_SPARE_COLUMNS = 8  # room for the trailing separators that some programs write
_QUOTE_CELLS = 'put double quotes around any cell that holds the separator, and write " in it as ""'


@dataclasses.dataclass(frozen=True)
class Table:
    """Cells as text, under column names in lowercase with only their letters and digits."""

    source: str  # what messages call the table
    names: tuple[str, ...]  # [C]
    cells: np.ndarray  # object [N, C]
    rows: np.ndarray  # [N]: a file's rows as a spreadsheet numbers them, or a DataFrame's index

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray) -> Self:
        return dataclasses.replace(self, cells=self.cells[index], rows=self.rows[index])

    def column(
        self, name: str, parse: Callable[[str], Any] = str, dtype: DTypeLike = object
    ) -> np.ndarray:
        """A column, stripped and parsed once a distinct cell. One that is absent reads as blank."""
        name = plain(name)
        if self.names.count(name) > 1:
            raise UserError(f"{self.source} has two columns named {name}; rename or delete one.")
        if name in self.names:
            codes, distinct = pd.factorize(self.cells[:, self.names.index(name)])
        else:
            codes, distinct = np.zeros(len(self), int), [""]
        values = []
        for code, cell in enumerate(distinct):
            try:
                values.append(parse(cell.strip()))
            except UserError as error:
                raise self.error(codes == code, f"in column {name}, {error}") from None
        return np.array(values, dtype)[codes]

    def require(self, *names: str) -> None:
        if missing := [name for name in names if plain(name) not in self.names]:
            raise UserError(
                f"{self.source} has no column named {', '.join(missing)}; add or rename one in the "
                f"header row, which has: {', '.join(filter(None, self.names))[:200]}."
            )

    def error(self, where: np.ndarray, message: str) -> UserError:
        """An error about the first row where `where` is true."""
        return UserError(f"{self.source}, row {self.rows[where.argmax()]}: {message}")


def plain(name: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).lower())


def from_frame(frame: pd.DataFrame) -> Table:
    _check_size("The DataFrame", *frame.shape)
    cells = np.frompyfunc(_as_text, 1, 1)(frame.to_numpy(object))
    names = tuple(map(plain, frame.columns))
    return _without_blank_rows(Table("The DataFrame", names, cells, frame.index.to_numpy()))


def from_file(path: Path, is_known: Callable[[str], object]) -> Table:
    """Reads UTF-8 text. The header is the early line with the most names that `is_known`."""
    data = _read(path)
    top = list(itertools.islice(io.BytesIO(data), HEADER_WITHIN))
    candidates = [
        (number, separator, _names(line, separator))
        for number, line in enumerate(top)
        for separator in _SEPARATORS
    ]
    number, separator, names = max(candidates, key=lambda c: sum(map(bool, map(is_known, c[2]))))
    if not any(map(is_known, names)):
        raise UserError(
            f"{path} has no header in its first {HEADER_WITHIN} rows; add a row that names the "
            "columns: utterance, target, distractor1, distractor2, ..."
        )
    # A spreadsheet may save a million empty rows under the last real one.
    data = data[sum(map(len, top[:number])) :].rstrip(f"{separator}\n".encode())
    num_lines = data.count(b"\n") + 1
    _check_size(str(path), num_lines - 1, len(names))
    cells = _parse(path, data, separator, len(names) + _SPARE_COLUMNS, number)
    rows = np.arange(len(cells)) + number + 1
    table = Table(str(path), names, cells[:, : len(names)], rows)
    overflow = cells[:, len(names) :] != ""
    if overflow.any():
        raise table.error(overflow.any(1), f"more cells than the header has; {_QUOTE_CELLS}.")
    if len(table) < num_lines:
        _check_line_breaks(table, separator, spaced=f"{separator} ".encode() in top[number])
    # Joined files repeat their header.
    return _without_blank_rows(table[~_rows_equal_to(table.cells, table.cells[0])])


def _read(path: Path) -> bytes:
    """The file as checked UTF-8, with no byte-order mark and a line feed ending every line."""
    try:
        with path.open("rb") as file:
            data = b"" if (size := path.stat().st_size) > MAX_BYTES else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); name a CSV file.") from None
    if max(size, len(data)) > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES:,} bytes; use a part of it.")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        data.decode()
        flaw, cause = data.find(b"\0"), "a NUL byte"  # pandas would silently end the cell there
    except UnicodeDecodeError as error:
        flaw, cause = error.start, "not UTF-8 text"
    if flaw >= 0:
        row = data.count(b"\n", 0, flaw) + 1
        raise UserError(f'{path}, row {row}: {cause}; save the file as "CSV UTF-8".')
    return data.removeprefix("\ufeff".encode()) + b"\n"


def _names(line: bytes, separator: str) -> tuple[str, ...]:
    start = line[: 100 * MAX_COLUMNS].decode(errors="ignore")
    return tuple(map(plain, next(csv.reader([start], delimiter=separator, skipinitialspace=True))))


def _parse(path: Path, data: bytes, separator: str, width: int, skipped: int) -> np.ndarray:
    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).to_numpy()
    except pd.errors.ParserError as error:
        # pandas counts lines from 1 when a row is too long, and rows from 0 when a quote is open.
        place = re.search(r"(line|row) (\d+)", str(error))
        row = f", row {int(place[2]) + skipped + (place[1] == 'row')}" if place else ""
        raise UserError(
            f"{path}{row}: a quote is never closed, or there are too many cells; {_QUOTE_CELLS}."
        ) from None


def _check_line_breaks(table: Table, separator: str, *, spaced: bool) -> None:
    """A cell may hold a line break, but one that holds a row as well began at a stray quote."""
    border = re.compile(re.escape(separator) + ("" if spaced else "(?! )"))  # prose has the space
    least = max(len(table.names) // 2, 2)
    swallows = np.frompyfunc(lambda cell: "\n" in cell and len(border.findall(cell)) >= least, 1, 1)
    if (rows := swallows(table.cells).astype(bool).any(1)).any():
        raise table.error(rows, f"a quote opens here and takes in the next row; {_QUOTE_CELLS}.")


def _check_size(source: str, rows: int, columns: int) -> None:
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for count, (unit, limit) in zip((rows, columns, rows * columns), limits.items(), strict=True):
        if count > limit:
            raise UserError(f"{source} is past the limit of {limit:,} {unit}; use a part of it.")


def _rows_equal_to(cells: np.ndarray, row: np.ndarray) -> np.ndarray:
    equal = cells[:, 0] == row[0]
    equal[equal] = (cells[equal] == row).all(1)
    return equal


def _without_blank_rows(table: Table) -> Table:
    blank = np.arange(len(table))
    for column in table.cells.T:
        blank = blank[np.array([not cell.strip() for cell in column[blank]], bool)]
    if len(blank) == len(table):
        raise UserError(f"{table.source} has no rounds; add a row for each under the header.")
    return table[np.delete(np.arange(len(table)), blank)] if len(blank) else table


def _as_text(cell: Any) -> str:
    """A DataFrame's cell as a file would hold it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, tuple | list | np.ndarray):
        return f"color(srgb {' '.join(map(str, cell))})"
    if pd.isna(cell):
        return ""
    return str(cell).removesuffix(".0")  # one missing value turns a column of integers to floats
