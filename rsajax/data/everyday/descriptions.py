"""True descriptions of one color among others. Each way gives None where it would mislead."""

import dataclasses
import math
from collections.abc import Callable, Sequence

from rsajax.data.everyday import palette
from rsajax.data.everyday.grammar import Writer
from rsajax.data.everyday.lexicon import Lexicon

_TRUE = 0.12  # the least fit of a name that is true
_RIVAL = 0.4  # a color with this share of another's fit could be meant too
_GAP = 7  # on a scale
_SCALES = {"light": 8, "pale": 2, "vivid": 5, "bright": 3, "warm": 0.6}  # with how often each comes
# Below the first height a color is, say, dark, and above the second it is light.
_ENDS = {
    "light": (32, 68),
    "pale": (20, 72),
    "vivid": (22, 52),
    "bright": (38, 72),
    "warm": (-9, 14),
}
_STEMS = {"red": "redd", "orange": "orang", "blue": "blu", "purple": "purpl"}
_SPELLINGS = {"grey": ("gray", "grey"), "-": ("-", " ")}


@dataclasses.dataclass(frozen=True)
class Describer:
    """Its methods take colors with the one to describe first."""

    lexicon: Lexicon
    write: Writer

    def any(self, colors: list[int], ways: Sequence[Callable] = ()) -> str | None:
        """Names come first, and more is said where they fail."""
        random = self.write.random
        finer = [self.modified, self.compared, self.compared_among, self.tinted]
        for way in ways or [self.named] * (random.random() < 0.7) + random.choices(finer, k=3):
            if description := way(colors):
                return description
        return None

    def named(self, colors: list[int], name: int | None = None) -> str | None:
        name = self.telling_name(colors) if name is None else name
        if name is None or not self.singles_out(name, colors):
            return None
        return self.write("named", n=self.spelled(name))

    def modified(self, colors: list[int]) -> str | None:
        """As "pale blue": blue, and paler than blue usually is."""
        (name, least), scale = self._family(colors), self._scale()
        usual, heights = self.lexicon.usual(name, scale), palette.scales()[scale]
        sign = math.copysign(1, heights[colors[0]] - usual)
        leads = [sign * (heights[color] - usual) for color in self.group(name, colors, least / 2)]
        if not leads or leads[0] < _GAP or any(lead > leads[0] - _GAP for lead in leads[1:]):
            return None
        if (scale, sign) == ("vivid", -1) and not 25 < palette.scales()["light"][colors[0]] < 85:
            return None  # it is dark or pale, and only so not vivid
        word, second = self._graded(scale, sign, leads[0] > 20), self.write(_end(scale, sign))
        return self.write(
            "named", n=self.write("modified", m=word, m2=second, n=self.spelled(name))
        )

    def shade(self, colors: list[int]) -> str | None:
        """As "the dark one"."""
        scale = self._scale()
        (low, high), (own, *others) = _ENDS[scale], (palette.scales()[scale][x] for x in colors)
        sign, lead = (1, own - high) if own > low else (-1, low - own)
        if lead < 0 or any(sign * (own - other) < 2 * _GAP for other in others):
            return None
        return self.write("shade", m=self._graded(scale, sign, lead > 10))

    def tinted(self, colors: list[int]) -> str | None:
        """As "blue with a hint of green"."""
        name, tint = self.broad_name(colors[0]), self._tint(colors[0])
        group, heights = self.group(name, colors), palette.scales()[tint]
        if not group or tint in self.lexicon.names[name]:
            return None
        bar = max([self.lexicon.usual(name, tint), *(heights[color] for color in group[1:])])
        if heights[colors[0]] < bar + _GAP:
            return None
        ish = _STEMS.get(tint, tint) + "ish"
        return self.write("named", n=self.write("tinted", t=ish, c=tint, n=self.spelled(name)))

    def compared(self, colors: list[int]) -> str | None:
        """As "the darkest"."""
        form = self._form(colors)
        if self.write.random.random() < 0.1:
            tint, name = self._tint(colors[0]), self.spelled(self.broad_name(colors[1]))
            if self._lead(colors, tint) <= 0 or tint == name:
                return None
            rule = self.write.random.choice(["tint-having", "tint-having", "tint-than"])
            return self.write(rule, c=tint, n=name, more="more" if form == "er" else "the most")
        adjective = self._adjective(colors, form)
        return adjective and self.write(f"compared-{form}", a=adjective)

    def compared_among(self, colors: list[int]) -> str | None:
        """As "the darker blue", which need not be darker than what is not blue."""
        name, least = self._family(colors)
        if len(group := self.group(name, colors, least)) < 2:
            return None
        adjective = self._adjective(group, form := self._form(group))
        return adjective and self.write(f"among-{form}", a=adjective, n=self.spelled(name))

    def middle(self, colors: list[int]) -> str | None:
        name = self.broad_name(colors[0])
        if len(group := self.group(name, colors)) != 3:
            return None
        own, *others = (palette.scales()["light"][color] for color in group)
        if not min(others) + _GAP < own < max(others) - _GAP:
            return None
        is_all = len(colors) == 3 and self.write.random.random() < 0.5
        return self.write("middle", n=self.write("one") if is_all else self.spelled(name))

    def odd(self, colors: list[int]) -> str | None:
        own, *others = (palette.lab()[color] for color in colors)
        spread = max(math.dist(one, other) for one in others for other in others)
        is_odd = len(others) > 1 and min(math.dist(own, x) for x in others) > 1.3 * spread + 10
        return self.write("odd") if is_odd else None

    def telling_name(self, colors: list[int]) -> int | None:
        names = (self.lexicon.name_for(self.write.random, colors[0]) for _ in range(3))
        return next((name for name in names if self.singles_out(name, colors)), None)

    def broad_name(self, color: int) -> int:
        return self.lexicon.heads[self.lexicon.name_for(self.write.random, color)]

    def singles_out(self, name: int, colors: list[int]) -> bool:
        return len(self.group(name, colors)) == 1

    def group(self, name: int, colors: list[int], least: float = _TRUE) -> list[int]:
        """The first color and all that share this name with it; none if it lacks the name."""
        fits = self.lexicon.fit(name, colors)
        if fits[0] < least:
            return []
        bar = _RIVAL * max(fits[0], _TRUE)
        return [colors[0], *(x for x, fit in zip(colors[1:], fits[1:], strict=True) if fit > bar)]

    def spelled(self, name: int) -> str:
        text = self.lexicon.names[name]
        for old, options in _SPELLINGS.items():
            if old in text:
                text = text.replace(old, self.write.random.choice(options))
        return text

    def _family(self, colors: list[int]) -> tuple[int, float]:
        """A broad name, and the least fit that it needs: beside a red, a pink is "pale red"."""
        other = self.write.random.choice(colors[1:])
        if self.write.random.random() < 0.4 and palette.share_a_hue(colors[0], other):
            name = self.broad_name(other)
            if self.lexicon.names[name] in palette.TINTS:
                return name, 0
        return self.broad_name(colors[0]), _TRUE

    def _adjective(self, colors: list[int], form: str) -> str | None:
        """A comparative ("er") or a superlative ("est") that is true of the first color."""
        for _ in range(2):
            if self.write.random.random() < 0.22:
                if self._lead(colors, tint := self._tint(colors[0])) > 0:
                    return self.write(f"tint-{form}", c=tint, stem=_STEMS.get(tint, tint))
            elif sign := self._lead(colors, scale := self._scale()):
                up, down = _end(scale, sign), _end(scale, -sign)
                words = {"own": f"{up}-{form}", "up": up, "down": down}
                return self.write(form, **{slot: self.write(rule) for slot, rule in words.items()})
        return None

    def _lead(self, colors: list[int], scale: str) -> int:
        """1 if the first color is clearly the highest, -1 if the lowest, and otherwise 0."""
        own, *others = (palette.scales()[scale][color] for color in colors)
        return (own > max(others) + _GAP) - (own < min(others) - _GAP)

    def _form(self, colors: list[int]) -> str:
        return "er" if self.write.random.random() < (0.8 if len(colors) == 2 else 0.2) else "est"

    def _scale(self) -> str:
        return self.write.random.choices(list(_SCALES), list(_SCALES.values()))[0]

    def _tint(self, color: int) -> str:
        weights = [palette.scales()[tint][color] + 0.01 for tint in palette.TINTS]
        return self.write.random.choices(palette.TINTS, weights)[0]

    def _graded(self, scale: str, sign: float, is_extreme: bool) -> str:
        word = self.write(_end(scale, sign))
        if self.write.random.random() < (0.3 if is_extreme else 0.08):
            return f"{self.write('very' if is_extreme else 'somewhat')} {word}"
        return word


def _end(scale: str, sign: float) -> str:
    return f"{scale}-{'up' if sign > 0 else 'down'}"
