"""Referents that a table describes, by numbers, words, colors, vectors and pictures."""

import contextlib
import dataclasses
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from rsajax.config.built_in import VISION_MODEL
from rsajax.errors import UserError
from rsajax.referents import css, described, display, storage
from rsajax.referents.coding import Coder
from rsajax.referents.colors import Colors, as_rgb
from rsajax.referents.columns import Column, Holds
from rsajax.referents.kind import Catalog, Features, Kind
from rsajax.referents.names import as_name, nearest
from rsajax.referents.pictures import Picture
from rsajax.referents.sheet import Sheet, Thing, count_within
from rsajax.referents.vision import Vision

MAX_FEATURES = 500_000_000  # referents x parts x features, which is 2 GB
MAX_WITH_KNOTS = 32  # more numeric columns than this are treated as a vector's are
NO_TABLE = Sheet([], np.zeros(1, int), {})


@dataclasses.dataclass(frozen=True, eq=False)
class Attributes(Kind):
    """A cell is an id in the table. A caller may also give a dict of attributes, or one a part."""

    sheet: Sheet = dataclasses.field(default=NO_TABLE, repr=False)
    model: str = VISION_MODEL
    pixels: int = 0
    words: str = ""  # this and `parts` say how the table was read
    parts: bool = False
    coders: Mapping[str, Coder] = dataclasses.field(default_factory=dict, repr=False)
    headings: Mapping[str, str] = dataclasses.field(default_factory=dict, repr=False)  # as written
    view: str = "fourier"
    source: str = "the referents' table"  # what messages call the sheet
    noun: ClassVar[str] = "referent"

    def parse(self, cell: Any) -> Thing:
        if not self.sheet.columns:
            raise UserError("these referents need a table of attributes; give --referents=FILE.")
        if isinstance(cell, Thing):
            return cell
        if (name := as_name(cell)) in self.sheet.things:
            return self.sheet.things[name]
        if (parts := described.parts(cell, self.sheet.columns)) is not None:
            # Else a list of contexts would pass for one context, of referents with several parts.
            if len(parts) > 1 and self.sheet.starts[-1] == len(self.sheet.ids):
                raise UserError(
                    f"Each referent in {self.source} has one part; give a referent as one dict "
                    "of attributes, not several."
                )
            return described.thing(parts, self.sheet.columns)
        if self._takes_colors():
            with contextlib.suppress(UserError):
                return self._of_colors([Colors().parse(cell)])[0]
        raise UserError(
            f"{reprlib.repr(cell)} is no id in {self.source}; add a row for it there, or give "
            f"one such as {nearest(name, self.sheet.ids)!r}."
        )

    def features(self, referents: Sequence[Thing]) -> Features:
        coders = self.coders or self.fitted(referents).coders
        sheet = Sheet.of_things(referents, self._columns(referents))
        blocks = [
            coder(self._numeric(sheet.columns[name], len(coder.center)), self.view)
            for name, coder in sorted(coders.items())
        ]
        rows = np.concatenate(blocks, 1) if len(blocks) > 1 else blocks[0]
        sizes = np.diff(sheet.starts)
        mask = np.arange(sizes.max()) < sizes[:, None]
        if mask.all():
            return Features(rows.reshape(*mask.shape, -1), mask)
        if mask.size * rows.shape[1] > MAX_FEATURES:
            raise UserError(
                f"{len(mask):,} referents of up to {sizes.max()} parts with {rows.shape[1]:,} "
                f"features are past the limit of {MAX_FEATURES:,} numbers; drop the largest."
            )
        values = np.zeros((*mask.shape, rows.shape[1]), np.float32)
        values[np.repeat(np.arange(len(sizes)), sizes), count_within(sizes)] = rows
        return Features(values, mask)

    def label(self, referent: Thing) -> str:
        return referent.id

    def caption(self, referent: Thing) -> str:
        return display.caption(referent, self.headings)

    def picture(self, referent: Thing) -> np.ndarray | None:
        return display.picture(referent)

    def identify(self, referents: Sequence[Thing]) -> list[bytes]:
        return [thing.identity for thing in referents]

    def is_gap(self, cell: str) -> bool:
        return super().is_gap(cell) and cell not in self.sheet.things

    def viewed(self, features: str) -> Self:
        return dataclasses.replace(self, view=features)

    def gathered(self, referents: Sequence[Thing]) -> Self:
        known = self.sheet.things
        new = {t.id: t for t in referents if t.sheet.is_listed and t.id not in known}
        like = self._columns(referents)
        if not new and len(like) == len(self.sheet.columns):
            return self
        return dataclasses.replace(self, sheet=Sheet.of_things([*(known | new).values()], like))

    def reopened(self) -> Self:
        return dataclasses.replace(self, coders={})

    def adopt(self, catalog: Catalog) -> Sequence[Thing]:
        if isinstance(catalog.kind, Colors) and self._takes_colors(pooling=not self.coders):
            return self._of_colors(catalog.referents)
        things = (
            catalog.referents if isinstance(catalog.kind, Attributes) else super().adopt(catalog)
        )
        for sheet in {thing.sheet for thing in things}:
            for name, like in self.sheet.columns.items():
                if name in sheet.columns:
                    sheet.columns[name].like(like, name)
                elif name in self.coders and not self.coders[name].has_gaps:
                    raise UserError(
                        f"The referents have no column {name}, which training relied on; give a "
                        f"table with these: {', '.join(self.sheet.columns)[:200]}."
                    )
        return things

    def fitted(self, referents: Sequence[Thing]) -> Self:
        whole = self.reopened().gathered(referents)
        self._vision.vectors(whole._pictures())  # a run keeps them all, so compute them in one go
        shown = Sheet.of_things(referents, whole.sheet.columns).columns
        with_knots = sum(each.holds == Holds.NUMBERS for each in shown.values()) <= MAX_WITH_KNOTS
        coders = {
            name: Coder.fit(self._numeric(column, 0), with_knots=with_knots)
            for name, column in shown.items()
        }
        return dataclasses.replace(whole, coders=coders)

    def state(self) -> dict[str, np.ndarray]:
        if not self.sheet.ids:
            return {}
        return storage.to_arrays(self.sheet, self.coders, self.headings, self._vision)

    def restored(self, state: Mapping[str, np.ndarray]) -> Self:
        if not state:
            return self
        sheet, coders, headings = storage.from_arrays(state, self._vision)
        return dataclasses.replace(
            self, sheet=sheet, coders=coders, headings=headings, source="the run's referents"
        )

    @property
    def _vision(self) -> Vision:
        return Vision(self.model, self.pixels)

    def _columns(self, things: Sequence[Thing]) -> dict[str, Column]:
        """The table's columns, and until it is fitted, any more that these things have."""
        like = dict(self.sheet.columns)
        for sheet in () if self.coders else dict.fromkeys(thing.sheet for thing in things):
            like |= {name: each for name, each in sheet.columns.items() if name not in like}
        return like

    def _numeric(self, column: Column, width: int) -> Column:
        """The column with vectors in place of pictures; `width` serves if it has none."""
        if column.holds != Holds.PICTURES:
            return column
        found = self._vision.vectors(list(column.values[~column.gaps]), known=self._pictures())
        values = np.full((len(column.values), found.shape[1] if len(found) else width), np.nan, "f")
        values[~column.gaps] = found.reshape(len(found), values.shape[1])
        return Column(Holds.VECTORS, values)

    def _pictures(self) -> list[Picture]:
        cells = (self.sheet.columns[name].values for name in self._named(Holds.PICTURES))
        return [picture for column in cells for picture in column if picture]

    def _named(self, holds: Holds) -> list[str]:
        return [name for name, column in self.sheet.columns.items() if column.holds == holds]

    def _takes_colors(self, *, pooling: bool = False) -> bool:
        """Whether a plain color can be a referent of one part, with gaps in all other columns."""
        relied_on = [name for name, coder in self.coders.items() if not coder.has_gaps]
        colored = self._named(Holds.COLORS)
        return len(colored) == 1 and (pooling or bool(self.coders)) and {*relied_on} <= {*colored}

    def _of_colors(self, colors: Sequence[css.RGB]) -> list[Thing]:
        only = {self._named(Holds.COLORS)[0]: Column(Holds.COLORS, rgb := as_rgb(colors))}
        digits = np.rint(255 * rgb.astype(float)).astype(np.uint8).tobytes().hex()
        ids = ["#" + digits[start : start + 6] for start in range(0, len(digits), 6)]
        sheet = Sheet(ids, np.arange(len(ids) + 1), only, is_listed=False)
        return [Thing(sheet, index) for index in range(len(ids))]
