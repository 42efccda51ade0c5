"""The colors of generated rounds, and the scales on which people compare them.

A color is its index in a grid over RGB, so any number of rounds share one small catalog.
"""

import colorsys
import functools
from random import Random

import numpy as np

from rsajax import colors

STEPS = 32  # between black and white
RGB = np.indices(3 * [STEPS + 1]).reshape(3, -1).T / STEPS
HUES = {"red": 0, "orange": 30, "yellow": 57, "green": 120, "blue": 225, "purple": 280}
_FOCAL = {"pink": (1, 0.5, 0.75), "brown": (0.45, 0.26, 0.08), "teal": (0, 0.55, 0.55)}
TINTS = (*HUES, *_FOCAL)


def nearest(rgb: np.ndarray) -> np.ndarray:
    """The colors [...] closest to RGB [..., 3]."""
    levels = np.rint(np.clip(rgb, 0, 1) * STEPS).astype(int)
    return levels @ (STEPS + 1) ** np.arange(3)[::-1]


@functools.cache
def lab() -> list[list[float]]:
    return colors.rgb_to_lab(RGB).tolist()


@functools.cache
def scales() -> dict[str, list[float]]:
    """Each color's height on each scale. Ten units make a difference that anyone sees."""
    points, most, least = np.array(lab()), RGB.max(axis=1), RGB.min(axis=1)
    hue, chroma = 360 * colors.rgb_to_hsv(RGB)[:, 0], 100 * (most - least)
    # CIELAB alone would make pure green lighter than pale green, and HSL blue as light as yellow.
    light = points[:, 0] / 2 + 25 * (most + least)

    def toward(angle: float, reach: float) -> np.ndarray:
        apart = np.abs((hue - angle + 180) % 360 - 180)
        return (reach - apart) * chroma / (chroma + 8)

    found = {
        "light": light,
        "pale": light - 0.2 * chroma,
        "vivid": chroma * (0.45 + 27 / (110 - 100 * np.abs(most + least - 1))),
        "bright": 0.45 * chroma + 30 * most + 0.25 * light,
        "warm": 0.35 * toward(25, 90),
    }
    found |= {name: 0.8 * toward(angle, 90).clip(0) for name, angle in HUES.items()}
    for name, rgb in _FOCAL.items():
        distance = colors.lab_distance(points, colors.rgb_to_lab(np.array(rgb)))
        found[name] = 0.8 * (75 - distance).clip(0)
    return {name: heights.tolist() for name, heights in found.items()}


def share_a_hue(first: int, second: int) -> bool:
    (one, *rest), (other, *more) = (colorsys.rgb_to_hsv(*RGB[x].tolist()) for x in (first, second))
    return min(*rest, *more) > 0.12 and abs((one - other + 0.5) % 1 - 0.5) < 0.03


def any_color(random: Random) -> int:
    """With more grays, tints and pure colors than RGB's cube has, since people pick those."""
    kind, draw = random.random(), random.random
    if kind < 0.3:
        return random.randrange(len(RGB))
    if kind < 0.42:
        return _of_hls(draw(), random.uniform(-0.15, 1.15), random.uniform(-0.1, 0.12))
    if kind < 0.58:
        hue = random.choice([*HUES.values(), 180, 240, 300, 330]) / 360
        return _of_hls(hue, random.choice([0.25, 0.5, 0.5, draw()]), 1)
    return _of_hls(draw(), random.uniform(0.05, 0.97), random.uniform(0.1, 1.2))


def midtone(random: Random, near: int | None = None) -> int:
    """A color of the one lightness that Colors in Context has."""
    if near is None:
        return _of_hls(random.random(), 0.5, random.random())
    hue, _, saturation = colorsys.rgb_to_hls(*RGB[near].tolist())
    turn = random.gauss(0, 0.05 / (saturation + 0.2))
    return _of_hls(hue + turn, 0.5, abs(saturation + random.gauss(0, 0.25)))


def shade_of(random: Random, color: int, axis: str) -> int:
    """A relative that differs mostly in "hue", "lightness" or "saturation"; or in "all" or none."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*RGB[color].tolist())
    hue += random.gauss(0, 0.08 if axis == "hue" else 0.03 if axis == "all" else 0.012)
    lightness += random.gauss(0, 0.05)
    if axis in ("lightness", "all"):
        lightness = random.uniform(0.06, 0.96)
    saturation *= random.uniform(0.75, 1.25)
    if axis in ("saturation", "all"):
        saturation = random.uniform(0.03, 1.15)
    return _of_hls(hue, lightness, saturation)


def _of_hls(hue: float, lightness: float, saturation: float) -> int:
    rgb = colorsys.hls_to_rgb(hue % 1, min(max(lightness, 0), 1), min(max(saturation, 0), 1))
    red, green, blue = (round(STEPS * channel) for channel in rgb)
    return (red * (STEPS + 1) + green) * (STEPS + 1) + blue
