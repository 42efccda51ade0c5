"""Colors as people write them: hex and CSS."""

import colorsys
import re
import reprlib
from collections.abc import Iterable

lazy from PIL import ImageColor  # it has CSS's names, and loads far sooner than matplotlib

from rsajax.errors import UserError

RGB = tuple[float, float, float]

_HEX = re.compile(r"#([0-9a-f]{3})f?|#([0-9a-f]{6})(?:ff)?|([0-9a-f]{6})")
_FUNCTION = re.compile(r"(rgb|hsl|color)a? ?\((?: ?srgb )?(.*)\)")
_TRIPLE = re.compile(r"(?:c?\(|\[)? ?([\d.][\d.e+-]*(?:[ ,;]+[\d.][\d.e+-]*){2,3}) ?[)\]]?")
_NUMBER = re.compile(r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?)(%|deg|°)?")
# What a bare number is divided by: three channels, then opacity.
_SCALES = {"rgb": (255, 255, 255, 1), "hsl": (360, 100, 100, 1), "color": (1, 1, 1, 1)}
_MAX_LENGTH = 200


def parse(color: str) -> RGB:
    """RGB in 0-1 from a CSS name, #rgb, #rrggbb, rgb(), hsl(), color(srgb) or three numbers.

    >>> parse("#f00"), parse("Navy") == parse("rgb(0, 0, 128)"), parse("hsl(120, 100%, 25%)")
    ((1.0, 0.0, 0.0), True, (0.0, 0.5, 0.0))
    """
    text = " ".join(color.lower().split()) if isinstance(color, str) else ""
    if match := _HEX.fullmatch(text):
        digits = match[2] or match[3] or "".join(2 * digit for digit in match[1])
        red, green, blue = bytes.fromhex(digits)
        return red / 255, green / 255, blue / 255
    if len(text) <= _MAX_LENGTH and (match := _FUNCTION.fullmatch(text)):
        return _from_function(match[1], match[2], color)
    if len(text) <= _MAX_LENGTH and (match := _TRIPLE.fullmatch(text)):
        return _from_triple(match[1], color)

    if (name := re.sub(r"[ _-]", "", text)) in ImageColor.colormap:
        red, green, blue, *_ = ImageColor.getrgb(name)
        return red / 255, green / 255, blue / 255
    raise _not_a_color(color)


def to_hex(rgb: Iterable[float]) -> str:
    """The nearest #rrggbb to RGB in 0-1.

    >>> to_hex((1.0, 0.5, 0.0))
    '#ff8000'
    """
    return "#" + bytes(round(255 * min(max(float(value), 0), 1)) for value in rgb).hex()


def _from_triple(arguments: str, color: str) -> RGB:
    """Bare numbers are RGB: in 0-255 if any is over 1, and in 0-1 if they have decimal points."""
    if any(float(number[0]) > 1 for number in _NUMBER.finditer(arguments)):
        return _from_function("rgb", arguments, color)
    if "1" in arguments and "." not in arguments:
        raise UserError(
            f"{color!r} may be on a scale of 1 or of 255; write rgb({arguments}) for 0-255, "
            "or give decimal points for 0-1."
        )
    return _from_function("color", arguments, color)


def _from_function(function: str, arguments: str, color: str) -> RGB:
    parts = re.findall(r"[^ ,;/]+", arguments.replace(" %", "%"))
    numbers = [number for part in parts if (number := _NUMBER.fullmatch(part))]
    if len(numbers) != len(parts) or len(parts) not in (3, 4):
        raise _not_a_color(color)
    values = [
        float(number[1]) / (100 if number[2] == "%" else scale)
        for number, scale in zip(numbers, _SCALES[function], strict=False)
    ]
    if function == "hsl":
        values[0] %= 1
    # CSS reads rgb(0.2, 0.4, 0.8) as all but black, which nobody who writes it means.
    levels = numbers[1:3] if function == "hsl" else numbers[:3]
    bare = [float(number[1]) for number in levels if not number[2]]
    fractions = function != "color" and len(bare) == len(levels) and max(bare) <= 1
    if (fractions and any(level % 1 for level in bare)) or not all(0 <= v <= 1 for v in values):
        raise UserError(
            f"{color!r} is off the scale; rgb() takes 0-255, hsl() degrees and two percentages, "
            "and color(srgb r g b) 0-1."
        )
    if values[3:] not in ([], [1]):
        raise UserError(f"{color!r} is partly transparent; give the color as it was seen, opaque.")
    first, second, third = values[:3]
    return (
        colorsys.hls_to_rgb(first, third, second) if function == "hsl" else (first, second, third)
    )


def _not_a_color(color: object) -> UserError:
    return UserError(
        f"{reprlib.repr(color)} is not a color; write hex (#2f6fd0), a CSS name (navy), "
        "rgb(47, 111, 208) or hsl(216, 63%, 50%)."
    )
