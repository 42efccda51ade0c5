"""A column of attributes, and how its cells are read."""

import contextlib
import dataclasses
import enum
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import Any, Self

import numpy as np
lazy from matplotlib.colors import XKCD_COLORS

from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.referents.colors import Colors
from rsajax.referents.kind import GAPS
from rsajax.referents.names import as_name

MIN_VECTOR = 17  # so many numeric columns that differ only in a last number are one vector

_GROUPED = r"[1-9]\d{0,2}(?P<group>[,. ])\d{3}(?:(?P=group)\d{3})*"
_NUMBER = re.compile(
    rf"[$€£]? ?(?P<digits>[+-]?(?:(?:{_GROUPED}|\d+)(?:(?!(?P=group))(?P<mark>[.,])\d*)?|[.,]\d+)"
    r"(?:e[+-]?\d{1,4})?) ?(?P<unit>[%$€£]?)",
    re.IGNORECASE,
)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or a fraction
_LARGEST = 1e18  # its square still fits in float32


class Holds(enum.StrEnum):
    NUMBERS = "numbers"  # float32 [R], NaN in a gap
    VECTORS = "vectors"  # float32 [R, D], NaN in a gap
    COLORS = "colors"  # float32 [R, 3]: RGB in 0-1, NaN in a gap
    WORDS = "words"  # object [R]: lowercase text, "" in a gap
    PICTURES = "pictures"  # object [R]: a Picture, None in a gap


@dataclasses.dataclass(frozen=True, eq=False)
class Column:
    holds: Holds
    values: np.ndarray
    text: np.ndarray | None = None  # object [R]: the cells, for a run that reads them otherwise

    def __getitem__(self, index: np.ndarray | slice) -> Self:
        text = None if self.text is None else self.text[index]
        return type(self)(self.holds, self.values[index], text)

    @property
    def gaps(self) -> np.ndarray:
        """Bool [R]."""
        if self.values.dtype == object:
            return ~self.values.astype(bool)
        return np.isnan(self.values).all(tuple(range(1, self.values.ndim)))

    def blank(self, length: int) -> Self:
        """A column like this one, of gaps alone."""
        gap = {Holds.WORDS: "", Holds.PICTURES: None}.get(self.holds, np.nan)
        shape = length, *self.values.shape[1:]
        return type(self)(self.holds, np.full(shape, gap, self.values.dtype))

    def like(self, other: Column, name: str) -> Column:
        """This column, read as the other one was."""
        if (self.holds, self.values.shape[1:]) == (other.holds, other.values.shape[1:]):
            return self
        if other.holds in READERS and (self.text is not None or self.holds == Holds.NUMBERS):
            cells = self.values if self.text is None else self.text
            try:
                return from_cells(other.holds, list(cells))
            except UserError as error:
                raise UserError(f"The column {name} held {other.holds}, but here {error}") from None
        raise UserError(
            f"The column {name} held {other.holds}{list(other.values.shape[1:]) or ''}, but here "
            f"has {self.holds}{list(self.values.shape[1:]) or ''}; make the tables agree."
        )


def from_cells(holds: Holds, cells: list[Any]) -> Column:
    values = [READERS[holds](cell) for cell in cells]
    return Column(holds, np.array(values, object if holds == Holds.WORDS else np.float32))


def is_gap(cell: object) -> bool:
    is_list = isinstance(cell, list | tuple | np.ndarray)
    return not is_list and ((text := str(cell).strip().lower()) in GAPS or text == "none")


def looks_numeric(text: str) -> bool:
    return bool(_match(text))


def number(cell: object, *, marks: Set[str] = frozenset()) -> float:
    """From a number as people type it. `marks` are the decimal marks that its table shows.

    >>> number("1,5"), number("25%"), number("$3 000"), number("1,200", marks={"."})
    (1.5, 0.25, 3000.0, 1200.0)
    """
    if is_gap(cell):
        return np.nan
    if not (match := _match(str(cell))):
        raise UserError(f"{reprlib.repr(cell)} is not a number; correct or clear it.")
    digits, group = match["digits"], match["group"]
    if _EITHER.fullmatch(digits):
        if len(marks) != 1 and (group == "," or marks):
            raise UserError(f"{digits} is ambiguous; write decimals with a point, and no comma.")
        group = None if group in (marks or ".") else group
    value = float((digits.replace(group, "") if group else digits).replace(",", "."))
    if abs(value) > _LARGEST:
        raise UserError(f"{digits[:30]} is past the limit of {_LARGEST:g}; use a larger unit.")
    return value / 100 if match["unit"] == "%" else value


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The point, the comma, both or neither, as the cells that can be read only one way show."""
    found: set[str] = set()
    for match in filter(None, (_match(cell) for cell in cells if "," in cell or "." in cell)):
        if not _EITHER.fullmatch(match["digits"]):
            by_groups = {",": ".", ".": ","}.get(match["group"])
            found |= {by_groups} if by_groups else {*match["digits"]} & {",", "."}
    return found


def _match(text: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").strip())


def is_too_large(values: np.ndarray) -> np.ndarray:
    return (values > _LARGEST) | (values < -_LARGEST)


def vector(cell: Any, width: int) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError):
        values = np.asarray(cell, float)
        if values.shape == (width,) and not is_too_large(values).any():
            return values
    raise UserError(f"{reprlib.repr(cell)} does not fit; give {width} finite numbers.")


def color(cell: object) -> css.RGB:
    """As `Colors` reads one; or by a name of the xkcd survey that CSS lacks, such as mustard."""
    if is_gap(cell):
        return (np.nan,) * 3
    try:
        return Colors().parse(cell)
    except UserError:
        if named := XKCD_COLORS.get(f"xkcd:{words(cell).replace('gray', 'grey')}"):
            return css.parse(str(named))
        raise


def words(cell: object) -> str:
    text = as_name(str(cell) if isinstance(cell, np.bool_) else cell)
    text = unicodedata.normalize("NFKC", text).casefold()
    return "" if text in GAPS else text


READERS: Mapping[Holds, Any] = {Holds.NUMBERS: number, Holds.COLORS: color, Holds.WORDS: words}


def stem(name: str) -> str:
    """The name of the vector that a numbered column may belong to."""
    return name.rstrip("0123456789") or "vector"


def with_vectors(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns, with each long run such as f0, f1, ... made into one."""
    runs: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.holds == Holds.NUMBERS and name[-1] in "0123456789":
            runs.setdefault(stem(name), []).append(name)
    merged = dict(columns)
    for name, run in runs.items():
        if len(run) >= MIN_VECTOR and name not in columns:
            run.sort(key=lambda each: (len(each), each))
            values = np.stack([merged.pop(each).values for each in run]).T
            merged[name] = Column(Holds.VECTORS, np.ascontiguousarray(values))
    return merged
