"""Contexts from the whole gamut, with the target first."""

import math
from random import Random

from rsajax.data.everyday import palette
from rsajax.data.rounds import Rounds, from_lists

# With no rounds of five, training batches the small and the large apart, and so pads little.
_SIZES = {2: 26, 3: 50, 4: 10, 6: 4, 7: 3, 8: 3, 9: 2, 10: 2}
AXES = ("lightness", "lightness", "saturation", "hue", "all")


def any_size(random: Random) -> int:
    return random.choices(list(_SIZES), list(_SIZES.values()))[0]


def scene(
    random: Random, *, kinship: float, size: int = 0, target: int | None = None, apart: float = 7
) -> list[int]:
    """`kinship` is the chance that a distractor is a shade of the target.

    None is nearer to it than `apart`, in CIELAB.
    """
    size, lab = size or any_size(random), palette.lab()
    is_midtone, axis = target is None and random.random() < 0.15, random.choice(AXES)
    draw = palette.midtone if is_midtone else palette.any_color
    colors = [draw(random) if target is None else target]
    while len(colors) < size:
        luck = random.random()
        # Distractors have relatives too, so that a lone color may well be the target.
        kin = colors[0] if luck < kinship else colors[-1]
        if kinship * min(1, 3 / size) <= luck <= 0.88:
            color = draw(random)
        elif is_midtone:
            color = palette.midtone(random, kin)
        else:
            color = palette.shade_of(random, kin, axis if random.random() < 0.7 else "all")
        if math.dist(lab[color], lab[colors[0]]) > apart:
            colors.append(color)
    return [colors[0], *random.sample(colors[1:], size - 1)]


def deck(count: int, *, size: int = 3, seed: int = 0) -> Rounds:
    """Rounds with no utterances, whose colors a person can tell apart. It needs no download."""
    random = Random(seed)
    contexts = [scene(random, kinship=0.5, size=size, apart=15) for _ in range(count)]
    return from_lists(count * [""], palette.RGB[contexts].tolist())
