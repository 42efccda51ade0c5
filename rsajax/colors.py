"""Color spaces and Fourier features.

Colors are arrays of shape [..., 3]. Every channel, hue included, is in 0-1, except CIELAB's.
Each function answers a NumPy array in NumPy, so that loading data compiles nothing and starts no
device.
"""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

_FREQUENCIES = np.array(list(itertools.product(range(3), repeat=3)), np.float32)
_SRGB_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)


def fourier[Colors: (jax.Array, np.ndarray)](rgb: Colors) -> Colors:
    """The 54 features of Monroe et al. (2017): cos(π k·rgb), then -sin(π k·rgb), k in {0,1,2}³.

    The period is 2, not 1, because RGB does not wrap around.

    >>> fourier([[0.2, 0.4, 0.8]]).shape
    (1, 54)
    """
    xp, channels = _checked(rgb)
    # A sum, not a matrix product, which accelerators would round to fewer bits.
    angles = xp.pi * sum(channels[..., axis, None] * _FREQUENCIES[:, axis] for axis in range(3))
    return xp.concatenate([xp.cos(angles), -xp.sin(angles)], -1)


def hsv_to_rgb[Colors: (jax.Array, np.ndarray)](hsv: Colors) -> Colors:
    """RGB from hue, saturation and value.

    >>> hsv_to_rgb(np.array([0.5, 1.0, 0.5])).tolist()
    [0.0, 0.5, 0.5]
    """
    xp, channels = _checked(hsv)
    hue, saturation, value = xp.split(channels, 3, -1)
    return value * (1 - saturation * (1 - _pure(xp, hue)))


def hsl_to_rgb[Colors: (jax.Array, np.ndarray)](hsl: Colors) -> Colors:
    """RGB from hue, saturation and lightness.

    >>> hsl_to_rgb(np.array([0.0, 0.5, 0.5])).tolist()
    [0.75, 0.25, 0.25]
    """
    xp, channels = _checked(hsl)
    hue, saturation, lightness = xp.split(channels, 3, -1)
    chroma = saturation * (1 - xp.abs(2 * lightness - 1))
    return xp.clip(lightness + chroma * (_pure(xp, hue) - 0.5), 0, 1)


def rgb_to_hsv[Colors: (jax.Array, np.ndarray)](rgb: Colors) -> Colors:
    """Hue, saturation and value from RGB. A gray has hue 0.

    >>> rgb_to_hsv(np.array([0.0, 0.5, 0.5])).tolist()
    [0.5, 1.0, 0.5]
    """
    xp, channels = _checked(rgb)
    red, green, blue = xp.moveaxis(channels, -1, 0)
    value = channels.max(-1)
    chroma = value - channels.min(-1)
    sixths = xp.select(
        [value == red, value == green],
        [green - blue, blue - red + 2 * chroma],
        red - green + 4 * chroma,
    )
    hue = sixths / xp.where(chroma > 0, 6 * chroma, 1) % 1
    return xp.stack([hue, chroma / xp.where(value > 0, value, 1), value], -1)


def rgb_to_lab[Colors: (jax.Array, np.ndarray)](rgb: Colors) -> Colors:
    """CIELAB under D65 from sRGB: L in 0-100, a and b within about ±110.

    >>> rgb_to_lab(np.array([1.0, 0.0, 0.0])).round(2).tolist()
    [53.24, 80.09, 67.2]
    """
    xp, channels = _checked(rgb)
    curved = ((xp.maximum(channels, 0.04045) + 0.055) / 1.055) ** 2.4
    linear = xp.where(channels > 0.04045, curved, channels / 12.92)
    to_white = xp.asarray(_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(1, keepdims=True), linear.dtype)
    xyz = (linear[..., None, :] * to_white).sum(-1)
    knee = (6 / 29) ** 3
    # The maximum keeps the root's infinite slope at black out of gradients.
    root = xp.where(xyz > knee, xp.cbrt(xp.maximum(xyz, knee)), xyz * 841 / 108 + 4 / 29)
    x, y, z = xp.moveaxis(root, -1, 0)
    return xp.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1)


def lab_distance[Colors: (jax.Array, np.ndarray)](lab: Colors, other: Colors) -> Colors:
    """How unlike two CIELAB colors look: the CIE's ΔE of 1976.

    >>> lab_distance(np.array([50, 0, 0]), np.array([[50, 3, 4], [100, 0, 0]])).tolist()
    [5.0, 50.0]
    """
    xp, offset = _checked(lab - other)
    return xp.linalg.norm(offset, axis=-1)


def _pure(xp: Any, hue: Any) -> Any:
    """The RGB of a hue [..., 1] at full saturation."""
    sixths = xp.concatenate([6 * hue, 6 * hue + 4, 6 * hue + 2], -1) % 6
    return xp.clip(xp.abs(sixths - 3) - 1, 0, 1)


def _checked(colors: Any) -> tuple[Any, Any]:
    """The array library that the colors belong to, and the colors as its array."""
    xp = np if isinstance(colors, np.ndarray) else jnp
    colors = xp.asarray(colors)
    if colors.shape[-1:] != (3,):
        raise ValueError(f"Colors must have the shape [..., 3], not {list(colors.shape)}.")
    return xp, colors
