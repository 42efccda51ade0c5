"""A weighted grammar, read from grammar.txt, and the slips that people make in typing."""

import dataclasses
import functools
import importlib.resources
import itertools
import re
import string
from random import Random

_WEIGHT = re.compile(r"(?:([\d.]+)\*)?(.*)")
_OPTIONAL = re.compile(r"\[([^][]*)\]")
_SLOT = re.compile(r"\{([\w-]+)\}")


@functools.cache
def rules() -> dict[str, tuple[list[str], list[float]]]:
    """Each rule's wordings, and their cumulative weights."""
    text = importlib.resources.files(__package__).joinpath("grammar.txt").read_text("utf-8")
    found = {}
    for name, body in re.findall(r"^([\w-]+):(.*(?:\n +.*)*)", text, re.MULTILINE):
        options = [_WEIGHT.findall(" ".join(each.split()))[0] for each in body.split("|")]
        weights = itertools.accumulate(float(weight or 1) for weight, _ in options)
        found[name] = [wording for _, wording in options], list(weights)
    return found


@dataclasses.dataclass
class Writer:
    random: Random
    _slips: set[str] = dataclasses.field(default_factory=set)

    def __call__(self, rule: str, **given: str) -> str:
        """One of the rule's wordings. A slot takes the text given for it, or else is a rule."""
        wordings, weights = rules()[rule]
        (text,) = self.random.choices(wordings, cum_weights=weights)
        if "[" in text:
            text = _OPTIONAL.sub(lambda part: part[1] * (self.random.random() < 0.5), text)
        if "{" in text:
            text = _SLOT.sub(lambda s: given[s[1]] if s[1] in given else self(s[1], **given), text)
        return text

    def typed(self, text: str) -> str:
        """The text as it might be typed, now and then with a slip or a stray word."""
        words, luck = text.split(), self.random.random()
        place = self.random.randrange(len(words))
        if luck < 0.1 and len(words[place]) > 3 and words[place].isalpha():
            words[place] = self._once(self._mistyped(words[place])) or words[place]
        elif luck > 0.97:
            letters = self.random.choices("aaeeeiioou" + string.ascii_lowercase, k=6)
            words.insert(place, self._once("".join(letters)))
        elif luck > 0.92:
            words.insert(place, self("stray"))
        return re.sub(r" (?=[,.;:!?])", "", " ".join(filter(None, words)))

    def _mistyped(self, word: str) -> str:
        at, other = self.random.randrange(len(word)), self.random.choice(string.ascii_lowercase)
        start, letter, rest = word[:at], word[at], word[at + 1 :]
        endings = rest, 2 * letter + rest, rest[:1] + letter + rest[1:], other + rest
        return start + self.random.choice([*endings, other + letter + rest])

    def _once(self, word: str) -> str:
        """A word seen once stays out of the vocabulary, so it teaches reading by spelling."""
        if word in self._slips:
            return ""
        self._slips.add(word)
        return word
