"""The parts that come with rsajax. They are given by path, so that `--help` loads no JAX."""

from typing import TypedDict

from rsajax.config.registry import register
from rsajax.config.setting import Setting, setting

_CORRELATION = setting(
    "independent", "How truth values go together.", "independent", "max", "similarity"
)
register("semantics", "fuzzy")("rsajax.networks.semantics:fuzzy")
register("semantics", "clamped")("rsajax.networks.semantics:Clamped")
# From the usual start every marginal is near zero, where the pure rule has no gradient.
register("semantics", "pure", needs={"sigma_start": 0.02}, correlation=_CORRELATION)(
    "rsajax.networks.semantics:Pure"
)
register("semantics", "applied", correlation=_CORRELATION)("rsajax.networks.semantics:Applied")

register(
    "encoder",
    "lstm",
    embedding_start=setting(0.1, "The spread of the first word embeddings.", within=(0.001, 100)),
    ngrams=setting(False, "Add character 3- and 4-grams to the word embeddings."),
)("rsajax.networks.lstm.encoder:RecurrentReader")
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_PRETRAINED = setting(TEXT_MODEL, "The encoder's name or folder.")
register("encoder", "bert", pretrained=_PRETRAINED)("rsajax.networks.bert:BertReader")

_SIGMA = setting(
    1.0, "How far below zero scores start; a quadratic's Σ is this times I.", within=(0, 100)
)
register("head", "auto", sigma_start=_SIGMA)("rsajax.networks.heads:suited")
register("head", "quadratic", sigma_start=_SIGMA)("rsajax.networks.heads:Quadratic")
register("head", "mentions", sigma_start=_SIGMA)("rsajax.networks.heads:Mentions")
register("head", "projection", sigma_start=_SIGMA)("rsajax.networks.heads:Projection")
register("head", "relational")("rsajax.networks.relational:Relational")

register("referents", "colors")("rsajax.referents.colors:Colors")
register("referents", "names")("rsajax.referents.names:Names")

VISION_MODEL = "facebook/dinov2-small"


class _Vision(TypedDict):
    model: Setting
    pixels: Setting


def _vision(model: str = VISION_MODEL, pixels: int = 0) -> _Vision:
    return {
        "model": setting(model, "The Hugging Face model, or folder, that sees pictures."),
        "pixels": setting(pixels, "A picture's side; 0 is the model's own.", within=(0, 2048)),
    }


register("referents", "images", **_vision())("rsajax.referents.images:Images")
register(
    "referents",
    "attributes",
    words=setting("", "Columns to read as words whatever they look like, joined by commas."),
    parts=setting(False, "Whether rows with one id are its parts even if few ids have several."),
    **_vision(),
)("rsajax.referents.attributes:Attributes")

register("corpus", "monroe")("rsajax.data.monroe:load")
register("corpus", "demo")("rsajax.data.demo:simulate")
register("corpus", "grids")("rsajax.data.grids:load")
# A model that learned from captions sees what a silhouette is like, and needs no finer detail.
register("corpus", "kilogram", **_vision("google/siglip-base-patch16-224", 160))(
    "rsajax.data.kilogram:load"
)
register("corpus", "tangrams")("rsajax.data.tangrams:load")
register("corpus", "nicknames")("rsajax.data.nicknames:simulate")
register("corpus", "objects")("rsajax.data.objects:simulate")
register(
    "corpus",
    "everyday",
    rounds=setting(400_000, "How many rounds to generate.", within=(100, 5_000_000)),
    seed=setting(0, "Generates other rounds.", within=(0, 2**32 - 1)),
)("rsajax.data.everyday:load")
