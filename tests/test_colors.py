import colorsys
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax import colors

CORNERS = list(itertools.product([0, 0.5, 1], repeat=3))
POINTS = np.concatenate([CORNERS, np.random.default_rng(0).random((200, 3))])


def test_fourier_is_cosines_then_negated_sines_at_half_a_turn_a_unit():
    angles = [
        [np.pi * np.dot(k, rgb) for k in itertools.product(range(3), repeat=3)] for rgb in POINTS
    ]
    expected = np.concatenate([np.cos(angles), -np.sin(angles)], -1)
    np.testing.assert_allclose(colors.fourier(POINTS), expected, atol=1e-5)
    np.testing.assert_allclose(jax.jit(jax.vmap(colors.fourier))(POINTS), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("convert", "reference"),
    [
        (colors.hsv_to_rgb, colorsys.hsv_to_rgb),
        (colors.rgb_to_hsv, colorsys.rgb_to_hsv),
        (colors.hsl_to_rgb, lambda hue, sat, light: colorsys.hls_to_rgb(hue, light, sat)),
    ],
)
def test_conversions_equal_the_standard_librarys(convert, reference):
    expected = [reference(*point) for point in POINTS]
    np.testing.assert_allclose(convert(POINTS), expected, atol=1e-12)
    np.testing.assert_allclose(jax.jit(convert)(POINTS), expected, atol=1e-5)


def test_lab_of_the_srgb_primaries_and_grays():
    rgb = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0], [0.5, 0.5, 0.5]])
    expected = [
        [53.24, 80.09, 67.20],
        [87.73, -86.18, 83.18],
        [32.30, 79.19, -107.86],
        [100, 0, 0],
        [0, 0, 0],
        [53.39, 0, 0],
    ]
    np.testing.assert_allclose(colors.rgb_to_lab(rgb), expected, atol=0.01)
    np.testing.assert_allclose(jax.jit(colors.rgb_to_lab)(rgb), expected, atol=0.01)


@pytest.mark.parametrize(
    "convert", [colors.hsv_to_rgb, colors.hsl_to_rgb, colors.rgb_to_hsv, colors.rgb_to_lab]
)
def test_conversions_keep_the_array_type_and_have_finite_gradients(convert):
    result = convert(np.zeros((2, 4, 3), np.float32))
    assert (type(result), result.dtype, result.shape) == (np.ndarray, np.float32, (2, 4, 3))
    assert jnp.isfinite(jax.jit(jax.grad(lambda x: convert(x).sum()))(jnp.array(CORNERS))).all()
    with pytest.raises(ValueError, match="shape"):
        convert(np.zeros((3, 4)))
