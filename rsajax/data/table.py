"""A table of text cells from a file or a DataFrame, which knows the row of every mistake."""

import dataclasses
import functools
import gzip
import io
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from rsajax.data import delimited
from rsajax.errors import UserError
from rsajax.referents.names import plain

MAX_BYTES = 250_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 50_000_000
SEPARATOR = " ~ "  # between a round's messages

_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_read_json = functools.partial(pd.read_json, dtype=False, precise_float=True)
_READERS: dict[str, Callable[[io.BytesIO], pd.DataFrame]] = {
    **dict.fromkeys(
        _SHEETS,
        functools.partial(
            pd.read_excel, header=None, dtype=object, na_filter=False, engine="calamine"
        ),
    ),
    **dict.fromkeys((".jsonl", ".ndjson"), functools.partial(_read_json, lines=True)),
    ".json": _read_json,
    ".parquet": pd.read_parquet,
    ".feather": pd.read_feather,
}
_LIST = tuple | list | np.ndarray


@dataclasses.dataclass(frozen=True)
class Table:
    """Cells as text, under column names in lowercase with only their letters and digits."""

    source: str  # what messages call the table
    names: tuple[str, ...]  # [C]
    cells: np.ndarray  # object [N, C]
    rows: np.ndarray  # [N]: a file's rows as a spreadsheet numbers them, or a DataFrame's index
    headings: tuple[object, ...] = ()  # as they were written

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


def is_frame(source: object) -> bool:
    """Whether `from_frame` takes it: a DataFrame of pandas or of Polars."""
    return type(source).__name__ == "DataFrame" or isinstance(source, pd.DataFrame)


def from_frame(frame: pd.DataFrame, source: str = "The DataFrame") -> Table:
    _check_size(source, *frame.shape)
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(frame.to_dict(as_series=False), dtype=object)
    rows = frame.index.to_numpy()
    # What was grouped by, such as the game, is in the index.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    headings = tuple(frame.columns)
    return _tidied(Table(source, tuple(map(plain, headings)), _as_text(frame), rows, headings))


def from_file(
    path: Path,
    is_known: Callable[[str], object],
    *,
    expected: str = "utterance, target, distractor1, distractor2, ...",
) -> Table:
    """Reads what the suffix names, or else UTF-8 text.

    In text or a spreadsheet, the header is the early row with the most names that `is_known`.
    """

    def score(row: Sequence[str]) -> int:
        return sum(bool(is_known(name)) for name in set(map(plain, row[: MAX_COLUMNS + 1])))

    data, suffix = _read(path), Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _READERS:
        cells, first = delimited.read(path, data, score, functools.partial(_check_size, str(path)))
    elif suffix in _SHEETS:
        sheet = _frame(path, data, suffix)
        _check_size(str(path), len(sheet) - 1, sheet.shape[1])
        cells = _as_text(sheet)
        first = 1 + int(np.argmax([*map(score, cells[: delimited.HEADER_WITHIN].tolist()), 0]))
        cells = cells[first - 1 :]
    else:
        frame = _frame(path, data, suffix)
        table = from_frame(frame, str(path))
        return dataclasses.replace(table, rows=table.rows + 1) if "json" in suffix else table
    if not (len(cells) and score(cells[0].tolist())):
        raise UserError(
            f"{path} has no header in its first {delimited.HEADER_WITHIN} rows; add a row that "
            f"names the columns: {expected}"
        )
    rows = np.arange(len(cells)) + first
    table = Table(str(path), tuple(map(plain, cells[0])), cells, rows, tuple(cells[0]))
    return _tidied(table[~_rows_equal_to(cells, cells[0])])  # joined files repeat their header


def _read(path: Path) -> bytes:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = b"" if (size := path.stat().st_size) > MAX_BYTES else file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {path} ({cause}); name a table, such as a CSV.") from None
    if max(size, len(data)) > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES:,} bytes; use a part of it.")
    return data


def _frame(path: Path, data: bytes, suffix: str) -> pd.DataFrame:
    try:
        return _READERS[suffix](io.BytesIO(data))
    except ImportError:
        package = "python-calamine" if suffix in _SHEETS else "pyarrow"
        raise UserError(f"Reading {path} needs {package}; pip install {package}.") from None
    except Exception as error:  # each engine raises errors of its own
        raise UserError(
            f"Cannot read {path} as {suffix[1:]} ({str(error)[:100]}); save it again, or as CSV."
        ) from None


def _check_size(source: str, rows: int, columns: int) -> None:
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for count, (unit, limit) in zip((rows, columns, rows * columns), limits.items(), strict=True):
        if count > limit:
            raise UserError(f"{source} is past the limit of {limit:,} {unit}; use a part of it.")


def _rows_equal_to(cells: np.ndarray, row: np.ndarray) -> np.ndarray:
    equal = cells[:, 0] == row[0]
    equal[equal] = (cells[equal] == row).all(1)
    return equal


def _tidied(table: Table) -> Table:
    """The table without its blank rows, or the two that Qualtrics puts under the header."""
    imports = [cell.startswith('{"ImportId"') for cell in table.cells[:, :1].ravel()]
    extra = {place - above for place in np.flatnonzero(imports).tolist() for above in (0, 1)} - {-1}
    blank = np.arange(len(table))
    for column in table.cells.T:
        blank = blank[np.array([not cell.strip() for cell in column[blank]], bool)]
    kept = np.delete(np.arange(len(table)), [*blank, *extra])
    if not len(kept):
        raise UserError(f"{table.source} has no rounds; add a row for each under the header.")
    return table[kept] if len(kept) < len(table) else table


def _as_text(frame: pd.DataFrame) -> np.ndarray:
    """Object [N, C]: a DataFrame's cells as a file would hold them."""
    cells = frame.to_numpy(object)
    # One scale holds for all triples, so (0, 0, 1) is blue or nearly black as the others decide.
    triples = [cell for cell in cells.flat if not isinstance(cell, str) and _is_triple(cell)]
    notation = "rgb({})" if any(max(triple) > 1 for triple in triples) else "color(srgb {})"

    def text(cell: Any) -> str:
        if isinstance(cell, str):
            return cell
        if isinstance(cell, bytes):
            return cell.decode(errors="replace")
        if _is_triple(cell):
            return notation.format(" ".join(map(str, cell)))
        if isinstance(cell, _LIST):  # of messages
            return SEPARATOR.join(filter(None, (text(each).strip() for each in cell)))
        if pd.isna(cell) is True:
            return ""
        return str(cell).removesuffix(".0")  # one missing value turns integers to floats

    return np.frompyfunc(text, 1, 1)(cells)


def _is_triple(cell: Any) -> bool:
    """Three numbers, or four with an opacity."""
    if not (isinstance(cell, _LIST) and len(cell) in (3, 4)):
        return False
    return all(isinstance(each, int | float | np.number) and each == each for each in cell)
