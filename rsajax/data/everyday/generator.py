"""Generated rounds: colors from the whole gamut, with an utterance that is true of the first."""

import dataclasses
from collections.abc import Iterator
from random import Random

from rsajax.data.everyday import palette
from rsajax.data.everyday.descriptions import Describer
from rsajax.data.everyday.grammar import Writer
from rsajax.data.everyday.lexicon import Lexicon
from rsajax.data.everyday.scenes import AXES, any_size, scene

type Round = tuple[str, list[int]]

# How often each of the `Composer`'s methods gives a round.
SHARES = {
    "name": 15,
    "rare_name": 16,
    "shade": 15,
    "comparison": 17,
    "denial": 10,
    "denials": 11,
    "contrast": 8,
    "correction": 5,
    "odd_one": 2,
    "middle": 1,
}


def generate(lexicon: Lexicon, count: int, seed: int = 0) -> Iterator[tuple[str, str, list[int]]]:
    """Each round's kind, utterance and colors, with the target first."""
    write = Writer(random := Random(seed))
    composer = Composer(Describer(lexicon, write), write, random)
    for kind in random.choices(list(SHARES), list(SHARES.values()), k=count):
        while not (made := getattr(composer, kind)()):
            pass
        yield kind, write.typed(write("message", x=made[0])), made[1]


@dataclasses.dataclass(frozen=True)
class Composer:
    """Each public method tries once for a round of its kind, and may give None."""

    describe: Describer
    write: Writer
    random: Random

    def name(self) -> Round | None:
        colors = scene(self.random, kinship=0.25)
        return self._affirmed(self.describe.named(colors), colors)

    def rare_name(self) -> Round | None:
        name, color = self.describe.lexicon.any_answer(self.random)
        colors = scene(self.random, kinship=0.45, target=color)
        return self._affirmed(self.describe.named(colors, name), colors)

    def shade(self) -> Round | None:
        colors, ways = scene(self.random, kinship=0.6), self.describe
        (way,) = self.random.choices([ways.modified, ways.shade, ways.tinted], [7, 3, 1])
        return self._affirmed(way(colors), colors)

    def comparison(self) -> Round | None:
        colors = scene(self.random, kinship=0.65)
        way = self.random.choice([self.describe.compared, *2 * [self.describe.compared_among]])
        return self._affirmed(way(colors), colors)

    def middle(self) -> Round | None:
        colors = [first := palette.any_color(self.random)]
        colors += [palette.shade_of(self.random, first, "lightness") for _ in range(2)]
        colors += [palette.any_color(self.random)] * (self.random.random() < 0.2)
        return self._affirmed(self.describe.middle(colors), colors)

    def odd_one(self) -> Round | None:
        colors = [palette.any_color(self.random) for _ in range(2)]
        axes = self.random.choices([*AXES, "", "", ""], k=max(any_size(self.random) - 2, 1))
        colors += [palette.shade_of(self.random, colors[1], axis) for axis in axes]
        return self._affirmed(self.describe.odd(colors), colors)

    def denial(self) -> Round | None:
        """One denial rules out every distractor, or the only one that is like the target."""
        luck = self.random.random()
        if luck < 0.3:
            colors = scene(self.random, kinship=0.1, size=self.random.choice([2, 2, 3]))[:2]
            colors += [palette.shade_of(self.random, colors[1], "all")] * (luck < 0.1)
            name = self.describe.broad_name(colors[1])
            if self.describe.group(name, [*colors[1:], colors[0]]) != colors[1:]:
                return None
            word = self.describe.spelled(name)
            rule = "deny-all" if colors[2:] and luck < 0.06 else "deny-word"
            return self.write(rule, x=word, n=word), colors
        colors = scene(self.random, kinship=0.4, size=2 if luck < 0.8 else 3)
        if colors[2:]:
            name = self.describe.broad_name(colors[0])
            if len(pair := self.describe.group(name, colors)) != 2:
                return None
            if luck < 0.88:  # "not the bright pink" hints at the other pink
                denied = self.describe.any(pair[::-1], [self.describe.modified])
                return (self.write("deny", x=denied), colors) if denied else None
            denied, word = self._denied(pair, 1), self.describe.spelled(name)
            return (self.write("narrow", n=word, y=denied), colors) if denied else None
        denied = self._denied(colors, 1)
        return (self.write("deny", x=denied), colors) if denied else None

    def denials(self) -> Round | None:
        colors = scene(self.random, kinship=0.35, size=4 if self.random.random() < 0.05 else 3)
        denied = {"xyz"[place - 1]: self._denied(colors, place) for place in range(1, len(colors))}
        if not all(denied.values()):
            return None
        return self.write("deny-three" if colors[3:] else "deny-both", **denied), colors

    def contrast(self) -> Round | None:
        colors = scene(self.random, kinship=0.4)
        parts = {"x": self.describe.any(colors) or "", "y": self._denied(colors, 1)}
        if colors[2:] and self.random.random() < 0.25:
            parts["z"] = self._denied(colors, 2)
        rule = "contrast-both" if "z" in parts else "contrast"
        return (self.write(rule, **parts), colors) if all(parts.values()) else None

    def correction(self) -> Round | None:
        colors = scene(self.random, kinship=0.25)
        right, wrong = self.describe.any(colors), self._denied(colors, 1)
        return (self.write("correct", x=right, y=wrong), colors) if right and wrong else None

    def _affirmed(self, description: str | None, colors: list[int]) -> Round | None:
        return (self.write("affirm", x=description), colors) if description else None

    def _denied(self, colors: list[int], place: int) -> str:
        """A description of a distractor that is false of the target, or ""."""
        luck, describe = self.random.random(), self.describe
        pair = [colors[place], colors[0]]
        if luck < 0.65 and (name := describe.named(pair)):
            return name
        everyone = [colors[place], *colors[:place], *colors[place + 1 :]]
        ways = [describe.shade, describe.compared, describe.compared_among, describe.modified]
        return describe.any(everyone, self.random.sample(ways, 3)) or ""
