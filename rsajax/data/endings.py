"""The English words in which -er, -est and -ish are endings, as they are not in "tiger".

Spelling cannot tell, and neither can a corpus that holds both "for" and "forest", so a list does.
"""

import re
from collections.abc import Iterator

_HUES = "black blue brown gray green grey orange pink purple red white yellow"
# These take all three endings.
_GRADABLE = f"""{_HUES} tan teal
    ashy big bland bleak blunt blurry bold bright brief broad bulky busy calm cheap cheery chubby
    clean clear close cloudy coarse cold cool crazy creamy crisp curly curvy cute dark deep dense
    dim dingy dirty drab dreary dry dull dusky dusty early earthy easy empty faint fair fancy fast
    fat few fine flashy flat fluffy foggy fresh full funny fuzzy gentle gloomy glossy grassy great
    happy hard harsh hazy heavy high hot icy large lean less light little lively long loud low mild
    milky minty misty mossy muddy murky mute narrow near neat new nice odd old pale peachy pinky
    plain plump pointy pretty pure quick quiet rare rich ripe rosy rough round rusty sad sandy
    shady shallow sharp shiny short simple skinny slim slow small smoky smooth soft sparse spiky
    square steep straight strange strong subtle sweet tall tame thick thin tight tiny true
    ugly vivid warm wavy weak weird wide young"""
# These take only -ish.
_NAMES = """amber apricot aqua aquamarine army avocado azure baby banana beige berry blond blood
    boy box brass brick bronze burgundy camo caramel cement charcoal cherry chocolate circle clay
    coffee copper coral cream crimson cyan diamond dirt earth egg emerald flesh forest frog fuchsia
    girl gold golden grape grass indigo ivory jade khaki lavender leaf lemon lilac lime magenta
    maroon mauve medium metal middle mint moss mud mustard navy neon neutral normal ocean ochre
    olive oval pastel pea peach periwinkle plum poop puke pumpkin rectangle rose royal ruby rust
    sage salmon sand scarlet sea seafoam silver skin sky slate steel stone taupe triangle turquoise
    violet wine"""
# Without its e each of these is another word, so its token keeps the e.
_KEEP_E = "cute dense fine mute pale rare ripe rose sage slate sparse tame wine"
# The commonest stems are known with a slip of the finger too, unless that spells a word.
_OFTEN_MISTYPED = {"bright", "light", "dark", "dull", "close", *_HUES.split()}
_NOT_TYPOS = {"back", "bight", "brow", "cols", "dar", "gay", "pin", "purl", "reed", "wit"}


def _spellings(word: str) -> Iterator[str]:
    """How a word may be spelled before an ending."""
    yield word
    if word.endswith("e") and word not in _KEEP_E.split():
        yield word[:-1]
    if re.search(r"[^aeiou]y$", word) and word != "sky":
        yield word[:-1] + "i"
    if re.fullmatch(r"[^aeiou]+[aeiou][bdgmnt]", word):
        yield word + word[-1]


def _typos(stem: str) -> Iterator[str]:
    """The stem with a letter after the first left out, doubled, or swapped with the next."""
    for place in range(1, len(stem)):
        start, letter, rest = stem[:place], stem[place], stem[place + 1 :]
        for typo in (start + rest, start + 2 * letter + rest, start + rest[:1] + letter + rest[1:]):
            if len(typo) > 2 and typo not in _NOT_TYPOS:
                yield typo


def _inflections() -> Iterator[str]:
    for word in _NAMES.split():
        yield from (f"{stem}+ish" for stem in _spellings(word))
    yield "brow+ish"  # a common slip, though "brow" is a word
    for word in _GRADABLE.split():
        endings = ("r", "st", "ish") if word in _KEEP_E.split() else ("er", "est", "ish")
        for stem in _spellings(word):
            yield from (f"{stem}+{ending}" for ending in endings)
            if word in _OFTEN_MISTYPED:
                # Too many words of other languages end in -er to look for typos in all of those.
                safe = endings if word in ("bright", "light", "dark") else endings[1:]
                yield from (f"{typo}+{ending}" for typo in _typos(stem) for ending in safe)


# Every word that has an ending, with a plus where it is cut: "dark+er pale+r redd+ish ...".
INFLECTIONS = " ".join(sorted(set(_inflections())))
# The word that each stem stands for: "blu" for "blue", "redd" for "red".
WHOLE_WORDS = {
    **{
        typo: word
        for word in sorted(_OFTEN_MISTYPED)
        for s in _spellings(word)
        for typo in _typos(s)
    },
    **{stem: word for word in f"{_GRADABLE} {_NAMES}".split() for stem in _spellings(word)},
}
