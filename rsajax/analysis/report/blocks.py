"""What a report is made of. A block's `name` is the stem of its files."""

import dataclasses
import functools
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import matplotlib.figure

from rsajax.analysis import summary


@dataclasses.dataclass(frozen=True)
class Number:
    """A figure and, unless it is NaN, its standard error."""

    value: float
    error: float = math.nan
    digits: int = 2

    @classmethod
    def mean(cls, values: Iterable[float], *, scale: float = 1, digits: int = 2) -> Self:
        """
        >>> print(Number.mean([0.5, 0.7], scale=100, digits=1))
        60.0 ± 10.0
        """
        return cls(*summary.mean_and_error(scale * value for value in values), digits)

    @classmethod
    def percent(cls, shares: Iterable[float]) -> Self:
        return cls.mean(shares, scale=100)

    def __str__(self) -> str:
        value = f"{self.value:z.{self.digits}f}"
        return value if math.isnan(self.error) else f"{value} ± {self.error:.{self.digits}f}"


type Cell = str | Number | None


@dataclasses.dataclass(frozen=True)
class Prose:
    text: str


@dataclasses.dataclass(frozen=True)
class Code:
    text: str


@dataclasses.dataclass(frozen=True)
class Table:
    """A column whose cells are all None is left out, as published figures are on other data."""

    name: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __post_init__(self) -> None:
        headings = zip(self.columns, *self.rows, strict=True)
        kept = [i for i, (_, *cells) in enumerate(headings) if set(cells) != {None}]
        object.__setattr__(self, "columns", [self.columns[i] for i in kept])
        object.__setattr__(self, "rows", [[row[i] for i in kept] for row in self.rows])

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold any number."""
        places = range(len(self.columns))
        return [any(isinstance(row[i], Number) for row in self.rows) for i in places]


@dataclasses.dataclass(frozen=True)
class Figure:
    """Draw users' text on it with `parse_math=False`."""

    name: str
    caption: str
    drawing: matplotlib.figure.Figure

    @functools.cached_property
    def png(self) -> bytes:
        return self.save("png")

    def save(self, format: str) -> bytes:
        content = io.BytesIO()
        self.drawing.savefig(content, format=format, dpi=150)
        return content.getvalue()


@dataclasses.dataclass(frozen=True)
class Round:
    """Referents, target first, with what was said of the target and what was made of each."""

    colors: Sequence[str]  # labels; one such as "#rrggbb" is drawn
    words: Mapping[str, str]  # a speaker to their utterance
    marks: Mapping[str, Sequence[Cell]] = dataclasses.field(default_factory=dict)  # a cell each
    pictures: Sequence[str | None] = ()  # PNG in base64
    captions: Sequence[str] = ()  # what the pictures leave out


@dataclasses.dataclass(frozen=True)
class Swatches:
    """Rounds as pictures. The Markdown page leaves them out, since they quote a corpus."""

    name: str
    caption: str
    rounds: Sequence[Round]

    @property
    def table(self) -> Table:
        """A row a referent, with the words on the target's row."""
        speakers = list(dict.fromkeys(name for each in self.rounds for name in each.words))
        marks = list(dict.fromkeys(name for each in self.rounds for name in each.marks))
        rows = [
            [
                str(number),
                *(None if place else each.words.get(name) for name in speakers),
                color,
                "distractor" if place else "target",
                *(each.marks[name][place] if name in each.marks else None for name in marks),
            ]
            for number, each in enumerate(self.rounds, 1)
            for place, color in enumerate(each.colors)
        ]
        return Table(
            self.name, self.caption, ["Round", *speakers, "Referent", "Role", *marks], rows
        )


type Block = Prose | Code | Table | Figure | Swatches


@dataclasses.dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclasses.dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    preface: Sequence[Block] = ()
