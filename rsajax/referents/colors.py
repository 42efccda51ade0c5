"""Colors: a referent is its RGB in 0-1."""

import dataclasses
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from rsajax import colors
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.referents.kind import Catalog, Kind

# A step in the plane of hue and chroma, whose radius is 1, and in HSL's lightness. Designs often
# fix the lightness, while a small corpus leaves wide gaps in the plane that do no harm.
_FAR = np.array([0.35, 0.35, 0.12])


def _lab_waves(rgb: np.ndarray) -> np.ndarray:
    """Fourier features of CIELAB, with the sRGB gamut scaled to about 0-1."""
    low, span = np.array([[0, -87, -108], [100, 186, 203]], np.float32)
    return colors.fourier((colors.rgb_to_lab(rgb) - low) / span)


_FEATURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "fourier": colors.fourier,
    "rgb": np.asarray,
    "lab": _lab_waves,
}


@dataclasses.dataclass(frozen=True)
class Colors(Kind):
    view: str = "fourier"
    noun: ClassVar[str] = "color"

    def parse(self, cell: Any) -> css.RGB:
        """From a hex or CSS string, or from three numbers in 0-1."""
        try:
            red, green, blue = map(float, css.parse(cell) if isinstance(cell, str) else cell)
            if 0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1:
                return red, green, blue
        except UserError:
            raise
        except TypeError, ValueError:
            pass
        raise UserError(
            f"{reprlib.repr(cell)} is not a color; give a hex or CSS string, or RGB as three "
            "numbers in 0-1 (divide 0-255 by 255)."
        )

    def features(self, referents: Sequence[css.RGB]) -> np.ndarray:
        return _FEATURES[self.view](as_rgb(referents))

    def label(self, referent: css.RGB) -> str:
        return css.to_hex(referent)

    def picture(self, referent: css.RGB) -> np.ndarray:
        return as_rgb([referent])[None]

    def identify(self, referents: Sequence[css.RGB]) -> list[bytes]:
        levels = np.rint(as_rgb(referents) * 2**16)  # coarser than any rounding error
        return levels.astype("<i4").view("V12").ravel().tolist()

    def order(self, referents: Sequence[css.RGB]) -> np.ndarray:
        return np.lexsort(as_rgb(referents).T)

    def places(self, referents: Sequence[css.RGB]) -> np.ndarray:
        red, green, blue = rgb = as_rgb(referents).T
        lightness = (rgb.max(axis=0) + rgb.min(axis=0)) / 2
        return np.c_[red - (green + blue) / 2, (green - blue) * 0.75**0.5, lightness] / _FAR

    def find(self, referent: css.RGB, context: Sequence[css.RGB]) -> int | None:
        # Hex for a color that was given as hsl() is off by up to half a level.
        distance = np.abs(as_rgb(context) - as_rgb([referent])).max(1)
        return int(distance.argmin()) if distance.min() < 0.6 / 255 else None

    def viewed(self, features: str) -> Self:
        return dataclasses.replace(self, view=features)


def as_rgb(referents: Sequence[css.RGB]) -> np.ndarray:
    return np.array(referents, np.float32).reshape(-1, 3)


def catalog(rgb: np.ndarray) -> tuple[Catalog, np.ndarray]:
    """The distinct colors of RGB [..., 3], and each color's index among them, [...]."""
    rows = np.ascontiguousarray(rgb, np.float32).reshape(-1, 3)
    _, first, index = np.unique(rows.view("V12"), return_index=True, return_inverse=True)
    distinct = list(map(tuple, rows[first].tolist()))
    return Catalog(Colors(), distinct), index.reshape(rgb.shape[:-1]).astype(np.int32)
