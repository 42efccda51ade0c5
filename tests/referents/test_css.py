import pytest

from rsajax.errors import UserError
from rsajax.referents import css


@pytest.mark.parametrize(
    "color",
    [
        *("#663399", " #639 ", "#663399FF", "#639f", "663399", "RebeccaPurple", "rebecca purple"),
        *("rgb(102,51,153)", "RGB(102 51 153)", "rgba(102, 51, 153, 1)", "rgb(40%, 20%, 60%)"),
        *("hsl(270, 50%, 40%)", "hsl(-90deg 50% 40% / 100%)", "color(srgb .4 0.2 6e-1)"),
    ],
)
def test_every_notation_gives_the_same_color(color):
    assert css.parse(color) == pytest.approx((0.4, 0.2, 0.6))
    assert css.to_hex(css.parse(color)) == "#663399"


@pytest.mark.parametrize(
    ("color", "cause"),
    [
        *((bad, "not a color") for bad in ("", "blu", "b", "C0", "0.5", "#12345", "123", None)),
        *((bad, "not a color") for bad in ("rgb(1,2)", "rgb(a,b,c)", "rgb(nan,0,0)", "#66339980")),
        ("rgb(256, 0, 0)", "off the scale"),
        ("rgb(0.4, 0.2, 1)", "off the scale"),
        ("hsl(0.75, 0.5, 0.4)", "off the scale"),
        ("hsl(1e999, 50%, 40%)", "off the scale"),
        ("rgba(1, 2, 3, 0.5)", "transparent"),
    ],
)
def test_bad_colors_are_refused(color, cause):
    with pytest.raises(UserError, match=cause):
        css.parse(color)


def test_to_hex_clips():
    assert css.to_hex([1.001, -0.001, 0.5]) == "#ff0080"
